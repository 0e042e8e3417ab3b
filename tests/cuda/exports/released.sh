#!/usr/bin/env bash
# released.sh EMULATOR_FOLDER COMPILER [FLAG...]: device derivatives that release 0.1.0 exported still link and run.
# That release compiled released.bc from library.cu, with -O2 -fgpu-rdc -nocudalib for sm_90.
set -euo pipefail
here=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$here/../emulator/build.sh" "$1" "$folder/program" "$2" "$here/caller.cu" "$here/released.bc" "${@:3}"
"$folder/program"
