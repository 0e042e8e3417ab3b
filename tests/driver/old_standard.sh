#!/usr/bin/env bash
# old_standard.sh EBB++ INCLUDE: under C++14, each of Ebb's headers gives one error, which names the remedy.
set -euo pipefail
ebb=$1 include=$2
read -r mpi _ < <(mpicxx --showme:incdirs)

cd "$include"
for header in ebb/*.hpp codi.hpp clad/Differentiator/Differentiator.h; do
  # These headers need a library or a language of their own, and the last is valid C++14.
  [[ $header != ebb/@(ceres|cuda|eigen|ipopt|kokkos|memory).hpp ]] || continue
  for compiler in "$ebb" g++; do
    output=$("$compiler" -std=c++14 -I. -isystem "$mpi" -fsyntax-only -x c++ - 2>&1 <<<"#include <$header>
int main() { return ebb::undeclared; }" || true)
    if [[ $(grep -c 'error: ' <<<"$output") != 1 || $output != *'compile with -std=c++17'* ]]; then
      echo "FAILED: $header with $compiler gives: $output"
      exit 1
    fi
  done
done
