#!/usr/bin/env bash
# build.sh EMULATOR_FOLDER PROGRAM COMPILER SOURCE.cu [FLAG...]: builds PROGRAM, which runs its kernels on the emulator.
# A FLAG may be another .cu file with only __device__ functions, or the bitcode of one. The device's IR is left in
# PROGRAM.device.ll.
set -euo pipefail
emulator=$1 program=$2 compiler=$3 source=$4
shift 4
flags=(--cuda-gpu-arch=sm_90 -Wno-unknown-cuda-version -Wno-unused-command-line-argument)
libraries=()
for flag in "$@"; do
  if [[ $flag == *.cu || $flag == *.bc ]]; then libraries+=("$flag"); elif [[ $flag != -fgpu-rdc ]]; then flags+=("$flag"); fi
done

# The emulator has its own libdevice. But -nocudalib also makes Clang forget the versions of the toolkit and of PTX.
plan=$("$compiler" "${flags[@]}" --cuda-device-only -S "$source" -### 2>&1) || { echo "$plan" >&2 && exit 1; }
versions=(-Xclang "$(grep -om 1 -- '-target-sdk-version=[0-9.]*' <<<"$plan")")
versions+=("--cuda-feature=$(grep -om 1 '+ptx[0-9]*' <<<"$plan")")

to_ir=("$compiler" "${flags[@]}" --cuda-device-only -nocudalib "${versions[@]}" -S -emit-llvm)
"${to_ir[@]}" "$source" -o "$program.device.ll"
for library in "${libraries[@]}"; do
  if [[ $library == *.cu ]]; then
    "${to_ir[@]}" -fgpu-rdc "$library" -o "$program.library.ll"
    library=$program.library.ll
  fi
  "$("$compiler" -print-prog-name=llvm-link)" -S "$program.device.ll" "$library" -o "$program.device.ll"
done
"$emulator/retarget" "$program.device.ll" "$program.device.o"

# Without a binary for the device, Clang would not register the kernels.
echo none >"$program.fatbin"
"$compiler" "${flags[@]}" --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang "$program.fatbin" -c "$source" \
  -o "$program.host.o"
# At a fixed, low address, a pointer to shared memory survives being cut to 32 bits, as it does on the device.
"$compiler" -no-pie "$program.host.o" "$program.device.o" "${flags[@]}" "$emulator/libcuda_emulator.a" -lboost_context \
  -o "$program"
