#!/usr/bin/env bash
# run.sh EBB++: --explain says what decisions.cpp announces, and -g maps the derivative's code to that file's lines.
set -euo pipefail
ebb=$1
file=$(dirname "$0")/decisions.cpp
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$ebb" -fplugin-arg-ebb-explain -fopenmp -g -c "$file" -o "$work/explained.o" 2>&1 | tee "$work/report"
status=0
while read -r line words; do
  if ! grep -F "decisions.cpp:$line: " "$work/report" | grep -F -- "$words" >/dev/null; then
    echo "FAILED: line $line is not said to have '$words'"
    status=1
  fi
done < <(awk 'sub(/^ *\/\/ says: /, "") { said[++count] = $0; next } { while (count > 0) print NR, said[count--] }' "$file")

"$ebb" -fopenmp -g -c "$file" -o "$work/plain.o"
# The stored bodies record the option, for the link step.
for object in plain explained; do objcopy -R .debug_ebb "$work/$object.o"; done
cmp "$work/plain.o" "$work/explained.o"

statement=$(grep -nF 'sum += x[i] * x[i]' "$file" | cut -d : -f 1)
objdump --line-numbers --disassemble=ebb.propagate.norm "$work/plain.o" | grep -E "decisions.cpp:$statement\b"
exit "$status"
