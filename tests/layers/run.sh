#!/usr/bin/env bash
# run.sh ROOT STAGE...: each folder includes only the folders before it, and no stage's code names a library.
set -euo pipefail
cd "$1"
stages=("${@:2}")
status=0

complain() {
  echo "$1"
  status=1
}

# check_includes FOLDER ALLOWED...
check_includes() {
  local allowed
  allowed=$(IFS='|' && echo "$*")
  if grep -rn '^#include "' "src/$1" | grep -vE "#include \"($allowed)/"; then
    complain "src/$1 may include only: $*"
  fi
}

for index in "${!stages[@]}"; do check_includes "${stages[index]}" "${stages[@]:0:index}"; done
for extension in src/extensions/*; do check_includes "${extension#src/}" "${stages[@]}"; done
check_includes pipeline "${stages[@]}" extensions
check_includes linker "${stages[@]}" pipeline
check_includes frontend "${stages[@]}" extensions pipeline
check_includes runtime
check_includes mpi

for folder in src/*/; do
  [[ " ${stages[*]} extensions pipeline linker frontend runtime mpi " == *" $(basename "$folder") "* ]] ||
    complain "$folder is in no layer; add it to EBB_LAYERS in src/CMakeLists.txt"
done

if grep -rnE '^#include [<"]clang/' src --exclude-dir=frontend --exclude=compatibility.hpp; then
  complain "only src/frontend may include Clang's headers"
fi
if grep -rnE '^#include [<"]llvm/' include src/runtime src/mpi; then
  complain "the headers and the libraries that users link must not need LLVM"
fi
if grep -rnE '^#include <ebb/' include/ebb/abi | grep -vE '<ebb/(abi/|error\.hpp)'; then
  complain "include/ebb/abi may include only itself and ebb/error.hpp"
fi

# check_names PATTERN STAGE...: only code and its strings count, since a comment may give a library as an example.
check_names() {
  local folders=("${@:2}")
  if grep -rn '' "${folders[@]/#/src/}" | sed -E 's,^([^"]*("[^"]*"[^"]*)*)//.*,\1,' | grep -iE "^[^:]*:[0-9]+:.*($1)"; then
    complain "a stage names a library; move that knowledge to its model in src/extensions"
  fi
}

check_names 'blas|boost|clad|cuda|eigen|fftw|gsl_|kmpc|kokkos|lapack|libdevice|nvvm|__nv_|openmp' "${stages[@]}"
check_names '[^a-z](o?mpi|omp)[^a-z]' "${stages[@]}"
# The emit stage writes C++, so it may name the standard library.
mapfile -t compiling < <(printf '%s\n' "${stages[@]}" | grep -vx emit)
check_names '"(m|c|re)alloc"|"free"|pthread|__errno|"_ZNK?St|"std::' "${compiling[@]}"
exit "$status"
