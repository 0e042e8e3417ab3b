#!/usr/bin/env bash
# faults.sh EMULATOR_FOLDER COMPILER [FLAG...]: under every schedule, each case in faults.cu must print what its comment
# announces, and fail if that is a report. Code that the emulator does not know must be refused.
set -euo pipefail
here=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
emulator=$1 compiler=$2
shift 2
flags=(-Wall -Wextra -Werror "$@")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

status=0
# expect PATTERN COMMAND...: the pattern is matched against the output, with spaces for its line breaks.
expect() {
  local pattern=$1 output has_failed=false is_report=false
  shift
  output=$("$@" 2>&1 | tr '\n' ' ') || has_failed=true
  [[ $output != *emulator:* && $output != *error:* ]] || is_report=true
  if ! [[ $output =~ $pattern && $has_failed == "$is_report" ]]; then
    echo "FAILED: $* should say '$pattern', but said: $output"
    status=1
  fi
}

"$here/../build.sh" "$emulator" "$folder/faults" "$compiler" "$here/faults.cu" "${flags[@]}"
cases=$(sed -n 's|^// \([a-z_]*\): |\1 |p' "$here/faults.cu")
while read -r name pattern; do
  for seed in 0 1 2; do expect "$pattern" env EBB_EMULATOR_SEED=$seed "$folder/faults" "$name"; done
done <<<"$cases"
expect 'some whole warps, no parts' env EBB_EMULATOR_SEED=0 "$folder/faults" active_masks
expect 'some whole warps, some parts' env EBB_EMULATOR_SEED=2 "$folder/faults" active_masks
for seed in 0 1; do
  expect '^read 0 $' env EBB_EMULATOR_SEED=$seed "$folder/faults" early_copy
  expect '^-?nan$' env EBB_EMULATOR_SEED=$seed "$folder/faults" late_upload
  expect 'write before the stream has allocated' env EBB_EMULATOR_SEED=$seed "$folder/faults" early_use
done
expect 'out-of-bounds write .* freed' env EBB_EMULATOR_SEED=1 "$folder/faults" early_free

# expect_refusal PATTERN STATEMENT
expect_refusal() {
  echo "__global__ void kernel(int** x) { *x = nullptr; $2; }" >"$folder/unknown.cu"
  expect "$1" "$here/../build.sh" "$emulator" "$folder/unknown" "$compiler" "$folder/unknown.cu" "${flags[@]}"
}
expect_refusal "does not know the assembly 'brkpt;' at kernel" '__brkpt()'
expect_refusal "does not know 'llvm.nvvm.cp.async.wait.all' at kernel" '__nvvm_cp_async_wait_all()'
expect_refusal "does not know 'malloc' at kernel" '*x = (int*)malloc(4)'
exit "$status"
