#!/usr/bin/env bash
# An installed tree works after it is moved, through both ebb++ and find_package.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"

"$CMAKE_COMMAND" --install "$EBB_BINARY_DIR" --prefix "$PWD/prefix"
moved="$PWD/moved prefix"
mv prefix "$moved"

# The source and build trees still exist here, so a path into them would otherwise go unnoticed.
if grep -rIF -e "$EBB_SOURCE_DIR/" -e "$EBB_BINARY_DIR/" "$moved"; then
  echo "FAILED: the installed files above name the source or build tree" >&2
  exit 1
fi

"$moved/bin/ebb++" -O2 consumer/app.cpp -o compiled_directly
./compiled_directly

# Compiling and linking apart, through a link such as one in /usr/local/bin, draws no warning about unused options.
ln -s "$moved/bin/ebb++" linked_ebb++
./linked_ebb++ -Werror -c consumer/app.cpp -o app.o
./linked_ebb++ -Werror app.o -o linked_apart
./linked_apart

# pkg-config escapes the space, as a makefile needs.
export PKG_CONFIG_PATH=$moved/lib/pkgconfig
[[ $(pkg-config --modversion ebb) == "$EBB_VERSION" ]]
eval "\"\$CXX\" consumer/app.cpp $(pkg-config --cflags --libs ebb) -o through_pkg_config"
./through_pkg_config
echo '#include <ebb/tape.hpp>' | eval "g++ -fsyntax-only -x c++ - $(pkg-config --cflags ebb-tape)"

configure_consumer -DCMAKE_PREFIX_PATH="$moved"
build_and_run_consumer
