#!/usr/bin/env bash
# GCC alone builds and installs the tape and libebb_mpi, and a program uses them through CMake and through mpicxx.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"
export CC=gcc CXX=g++

"$CMAKE_COMMAND" -S "$EBB_SOURCE_DIR" -B build_of_ebb -DEBB_BUILD_PLUGIN=OFF -DEBB_BUILD_MPICH=OFF -DEBB_WARNINGS_AS_ERRORS=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache --no-warn-unused-cli
"$CMAKE_COMMAND" --build build_of_ebb --parallel 2
"$CMAKE_COMMAND" --install build_of_ebb --prefix "$PWD/the prefix" >/dev/null

run=$EBB_SOURCE_DIR/tests/support/run_on_ranks.sh
"$CMAKE_COMMAND" -S "$EBB_SOURCE_DIR/tests/packaging/tape_consumer" -B build -DCMAKE_PREFIX_PATH="$PWD/the prefix"
"$CMAKE_COMMAND" --build build
"$run" 2 build/app

mpicxx -fno-exceptions -I"the prefix/include" "$EBB_SOURCE_DIR/tests/packaging/tape_consumer/app.cpp" \
  -L"the prefix/lib" -lebb_mpi -o by_hand
"$run" 3 ./by_hand
