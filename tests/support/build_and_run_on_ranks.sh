#!/usr/bin/env bash
# build_and_run_on_ranks.sh COMPILER ARGUMENT...: compiles a program through mpicxx, and runs it on one to four ranks.
# With EBB_TEST_MPI=mpich it uses MPICH, and EBB_TEST_RANKS may list other numbers of ranks.
set -euo pipefail
support=$(dirname -- "$0")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
options=("${@:2}" -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -Wall -Wextra -Werror -o "$folder/program")
if [[ ${EBB_TEST_MPI:-} == mpich ]]; then
  g++ -c "$support/yielding.cpp" -o "$folder/yielding.o"
  MPICH_CXX=$1 mpicxx.mpich "${options[@]}" "$folder/yielding.o" -lebb_mpich
else
  OMPI_CXX=$1 mpicxx "${options[@]}" -lebb_mpi
fi
for ranks in ${EBB_TEST_RANKS:-1 2 3 4}; do
  echo "on $ranks:"
  "$support/run_on_ranks.sh" "$ranks" "$folder/program" "$folder"
done
