#!/bin/sh
# Runs the tests and benchmarks that scripts/gpu-check put beside this script. They need only NVIDIA's driver.
cd -- "$(dirname -- "$0")" || exit
if command -v nvidia-smi >/dev/null; then nvidia-smi --query-gpu=name,driver_version --format=csv,noheader; fi

status=0
for program in tests/* benchmarks/*; do
  [ -x "$program" ] || continue
  "./$program"
  case $? in
    0) echo "passed: $program" ;;
    77) echo "FAILED: $program found no GPU" && status=1 ;;
    *) echo "FAILED: $program" && status=1 ;;
  esac
done
exit "$status"
