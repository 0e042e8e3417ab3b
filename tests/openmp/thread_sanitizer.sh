#!/usr/bin/env bash
# thread_sanitizer.sh EBB++ ARCHER: the derivatives of every construct have no race, and one that has is found.
set -euo pipefail
here=$(dirname -- "$0")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
# Archer tells the sanitizer about OpenMP's own barriers and locks.
export OMP_TOOL_LIBRARIES=$2 TSAN_OPTIONS="ignore_noninstrumented_modules=1 halt_on_error=1"
for name in constructs loops tape_size ../second_order/threads races; do
  "$1" -O1 -g -fopenmp -fsanitize=thread "$here/$name.cpp" -latomic -o "$folder/${name##*/}"
  "$folder/${name##*/}"
done
# The library reuses the memory of plain tasks unseen. Without debug information, only those have this name.
echo 'race:.omp_task_entry.' >"$folder/suppressions"
"$1" -O1 -fopenmp -fsanitize=thread "$here/tasks.cpp" -latomic -o "$folder/tasks"
TSAN_OPTIONS+=" suppressions=$folder/suppressions" "$folder/tasks"
if "$folder/races" shared 2>"$folder/report"; then
  echo "FAILED: the race went unnoticed"
  exit 1
fi
grep -F 'data race' "$folder/report"
grep -E '#0 .*(sum_of_squares|ebb\.gradient)' "$folder/report"
