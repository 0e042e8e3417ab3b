#!/usr/bin/env bash
# clangd, which runs no plugin, finds no error in a right program, and still finds a wrong call of a derivative.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"

prefix="$PWD/the prefix"
"$CMAKE_COMMAND" --install "$EBB_BINARY_DIR" --prefix "$prefix" >/dev/null
cp consumer/app.cpp original.cpp

# check EDIT OPTION...: checks the program after an edit by sed.
check() {
  sed "$1" original.cpp >consumer/app.cpp
  clangd-22 --check=consumer/app.cpp --check-locations=false --log=error "${@:2}"
}
# clangd treats the includes before a file's first declaration apart.
late_include='1i int early;'

configure_consumer -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
check '' --compile-commands-dir=build
check "$late_include" --compile-commands-dir=build
if check 's/, nullptr)/)/' --compile-commands-dir=build 2>errors; then exit 1; fi
grep 'no matching function for call' errors

# name_ebb OPTIONS: writes a compile database that names ebb++.
name_ebb() {
  echo "[{\"directory\": \"$PWD/consumer\", \"file\": \"app.cpp\", \"command\": \"'$prefix/bin/ebb++' $1 -c app.cpp\"}]" \
    >consumer/compile_commands.json
}
name_ebb -O2
check '' '--query-driver=/**/ebb++'
# The package's headers are on the default path.
CPLUS_INCLUDE_PATH=$prefix/include check ''

name_ebb '--explain --trap-nan'
sed -n '/^CompileFlags:/,/Remove/p' "$EBB_SOURCE_DIR/docs/install.md" >consumer/.clangd
check "$late_include" '--query-driver=/**/ebb++'
