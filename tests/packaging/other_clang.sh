#!/usr/bin/env bash
# Loaded into another Clang, or without its other half, the plugin says what is wrong.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"

expect_error() {
  if "$1" -fplugin="$2" -I"$EBB_SOURCE_DIR/include" -c consumer/app.cpp 2>errors; then
    echo "FAILED: $1 accepted $2" >&2
    exit 1
  fi
  cat errors
  grep -q "$3" errors
}

other=$((EBB_CLANG_MAJOR == 22 ? 19 : 22))
expect_error "clang++-$other" "$EBB_BINARY_DIR/lib/libebb_plugin.so" \
  "^error: the Ebb plugin needs Clang $EBB_CLANG_MAJOR.1, but was loaded into .*clang version $other\."
grep -qF "note: compile with ebb++, or with clang++-$EBB_CLANG_MAJOR" errors

cp "$EBB_BINARY_DIR/lib/libebb_plugin.so" .
expect_error "$CXX" "$PWD/libebb_plugin.so" '^error: cannot load the Ebb plugin: .*libebb_compiler.so'
