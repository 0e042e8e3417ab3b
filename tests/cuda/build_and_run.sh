#!/usr/bin/env bash
# build_and_run.sh [--emulator FOLDER] COMPILER SOURCE.cu [FLAG...] [-- ARGUMENT...]
# Assembles a program for sm_90 with warnings as errors, and runs it if there is a GPU. Then runs it on the emulator, under
# three schedules. FOLDER is where the emulator was built.
# If EBB_EMULATOR_KEEP names a folder, only the emulator is used, and the program and its IR stay there.
set -euo pipefail
here=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
emulator=$here/../../build/tests/cuda/emulator
if [[ $1 == --emulator ]]; then
  emulator=$2
  shift 2
fi
compiler=$1 source=$2
shift 2
flags=(-Wall -Wextra -Werror -Wno-unknown-cuda-version)
while (($#)) && [[ $1 != -- ]]; do
  flags+=("$1")
  shift
done
(($# == 0)) || shift

if [[ -n ${EBB_EMULATOR_KEEP:-} ]]; then
  folder=$EBB_EMULATOR_KEEP
  mkdir -p "$folder"
else
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  toolkit=$("$compiler" "${flags[@]}" -v -### -c "$source" 2>&1 | sed -n 's/^Found CUDA installation: \(.*\), version.*/\1/p')
  for_device=("$compiler" --cuda-gpu-arch=sm_90 "$source" "${flags[@]}")
  # Kokkos calls the driver's library too.
  driver=()
  if [[ -e /dev/nvidiactl ]]; then driver=(-l:libcuda.so.1); fi
  if [[ -e /dev/nvidiactl || ${flags[*]} == *-fgpu-rdc* ]]; then
    "${for_device[@]}" -L"$toolkit/lib64" "-Wl,-rpath,$toolkit/lib64" -lcudart "${driver[@]}" -o "$folder/on_gpu"
    # A program exits with 77 if the driver has no device for it.
    if [[ -e /dev/nvidiactl ]]; then "$folder/on_gpu" "$@" || (($? == 77)); fi
  else
    # The assembler checks the same without optimising, in an eighth of the time.
    "${for_device[@]}" --cuda-device-only -S -o "$folder/device.ptx"
    "$toolkit/bin/ptxas" -O0 -arch=sm_90 "$folder/device.ptx" -o "$folder/device.cubin"
  fi
fi

"$here/emulator/build.sh" "$emulator" "$folder/emulated" "$compiler" "$source" "${flags[@]}"
for seed in 0 1 2; do
  EBB_EMULATOR_SEED=$seed "$folder/emulated" "$@" || { echo "FAILED with status $? under EBB_EMULATOR_SEED=$seed" && exit 1; }
done
