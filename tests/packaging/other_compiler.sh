#!/usr/bin/env bash
# A project that uses GCC is told which compiler Ebb needs, whether it finds Ebb or builds it.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"

expect_refusal() {
  if "$@" -DCMAKE_CXX_COMPILER=g++ >output 2>&1; then
    echo "FAILED: GCC was accepted by: $*" >&2
    exit 1
  fi
  cat output
  # CMake wraps its messages.
  tr -s '\n ' ' ' <output |
    grep "Ebb needs Clang $EBB_CLANG_MAJOR, but this project uses GNU .*-DCMAKE_CXX_COMPILER=clang++-$EBB_CLANG_MAJOR" >/dev/null
}

"$CMAKE_COMMAND" --install "$EBB_BINARY_DIR" --prefix "$PWD/prefix" >/dev/null
expect_refusal configure_consumer -DCMAKE_PREFIX_PATH="$PWD/prefix"
expect_refusal "$CMAKE_COMMAND" -S "$EBB_SOURCE_DIR" -B build_of_ebb -DEBB_CLANG_MAJOR="$EBB_CLANG_MAJOR"
