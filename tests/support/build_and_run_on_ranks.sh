#!/usr/bin/env bash
# build_and_run_on_ranks.sh COMPILER ARGUMENT...: compiles a program through mpicxx, and runs it on one to four ranks.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
OMPI_CXX=$1 mpicxx "${@:2}" -DOMPI_SKIP_MPICXX -Wall -Wextra -Werror -lebb_mpi -o "$folder/program"
for ranks in 1 2 3 4; do
  echo "on $ranks:"
  "$(dirname -- "$0")/run_on_ranks.sh" "$ranks" "$folder/program"
done
