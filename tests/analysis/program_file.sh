#!/usr/bin/env bash
# program_file.sh BIN LLVM_BIN: a saved program gives the plugin's own derivatives, and a bad file gives an error.
set -euo pipefail
bin=$1 llvm=$2
here=$(cd -- "$(dirname -- "$0")" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# LLVM numbers metadata, attribute lists and repeated names with counters that bitcode does not keep.
without_numbers() { sed -E 's/([[:alpha:]_.!#])[0-9]+/\1/g; s/ +;/ ;/'; }

for source in "$here/../interface/rules.cpp" "$here/../libraries/model.cpp"; do
  "$bin/ebb++" -c "$source" -o /dev/null "-fplugin-arg-ebb-save=a prögram" -fplugin-arg-ebb-dump=reverse \
    -ftime-trace=trace.json -ftime-trace-granularity=0 2>&1 | without_numbers >plugin.ll
  grep -q '^; after reverse' plugin.ll
  "$bin/ebb-opt" "a prögram" --print=reverse,lower | without_numbers | sed '/^; after lower/,$d' | diff plugin.ll -
done
for stage in prepare analysis forward reverse lower; do grep -qF "\"Ebb $stage\"" trace.json; done

# refuses WORDS ARGUMENT...
refuses() {
  local status=0
  "$bin/ebb-opt" "${@:2}" 2>error.txt || status=$?
  grep -F "$1" error.txt
  [[ $status == 2 ]]
}

"$llvm/llvm-dis" "a prögram" -o program.ll
root=$(sed -n 's/^!ebb.program = !{\(.*\)}/\1/p' program.ll)
sed "s/^$root = !{i64 1,/$root = !{i64 2,/" program.ll | "$llvm/llvm-as" -o future
sed "s/^$root = .*/$root = !{i64 1, !{}}/" program.ll | "$llvm/llvm-as" -o damaged
grep -v '^!ebb.program' program.ll | "$llvm/llvm-as" -o plain
head -c 1000 "a prögram" >short
refuses 'has version 2' future --print=prepare
refuses 'it is damaged' damaged --print=prepare
refuses 'not a program that Ebb saved' plain --print=prepare
refuses 'cannot read short' short --print=prepare
refuses 'cannot read missing' missing --print=prepare
refuses "cannot print 'tape'" "a prögram" --print=tape
refuses "no request for 'absent'" "a prögram" --print=prepare --function=absent
