#!/usr/bin/env bash
# wrong_library.sh FOLDER: a program that links Ebb's library for the other MPI stops, and names the right one.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
printf '#include <mpi.h>\nint main() { MPI_Init(nullptr, nullptr); return MPI_Finalize(); }\n' >"$folder/main.cpp"

expect_advice() {
  "$1" -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX "$folder/main.cpp" -L"$libraries" "$2" -o "$folder/program"
  if "$folder/program" 2>"$folder/errors"; then exit 1; fi
  grep -E -e "; link $3\$" "$folder/errors"
}

libraries=$1
expect_advice mpicxx -lebb_mpich -lebb_mpi
expect_advice mpicxx.mpich -lebb_mpi -lebb_mpich
