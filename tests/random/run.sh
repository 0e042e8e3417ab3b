#!/usr/bin/env bash
# run.sh EBB++ GENERATOR FIRST COUNT FLAG...: generates programs, compiles them together, and compares their derivatives.
set -euo pipefail
ebb=$1 generator=$2 first=$3 count=$4
shift 4
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$generator" "$first" "$count" >"$folder/programs.cpp"
# A fused product would round differently from its dual.
if ! { "$ebb" -w -ffp-contract=off -I"$(dirname "$0")" "$@" "$folder/programs.cpp" -o "$folder/programs" && "$folder/programs"; }; then
  echo "FAILED with $*; to see the programs, run: $generator $first $count"
  exit 1
fi
