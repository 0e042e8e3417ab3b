#!/usr/bin/env bash
# alone.sh EBB++ GENERATOR FOLDER SEED [FLAG...]: builds one program of the wide grammar in the folder, and runs it.
# The source and the executable stay there, and the compiler's command and messages are shown.
set -euo pipefail
ebb=$1 generator=$2 folder=$3 seed=$4
shift 4
here=$(cd -- "$(dirname -- "$0")" && pwd)
mkdir -p "$folder"
"$here/show.sh" "$generator" "$seed" >"$folder/$seed.cpp"
read -r -a flags < <(head -n 1 "$folder/$seed.cpp" | cut -d ' ' -f 6-)
[[ ${EBB_RANDOM_LINKED:-0} != 0 ]] || flags+=(--omit-bodies)
command=("$ebb" -w -ffp-contract=off -I"$here" "${flags[@]}" "$@" "$folder/$seed.cpp" "$here"/{judge,trial,library}.cpp
  -o "$folder/$seed")
echo "${command[*]}"
"${command[@]}"
verdict=$("$folder/$seed")
echo "$verdict"
[[ $verdict =~ ^$seed\ (right|refused|rough) ]]
