#!/usr/bin/env bash
# run.sh EBB++ SOURCE FLAG...: SOURCE prints its compiled derivatives. Built by GCC with their text, it compares its own.
set -euo pipefail
ebb=$1 source=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$ebb" --emit-derivatives "$work/derivatives.hpp" "$source" "$@"
"$ebb" -O1 "$source" "$@" -o "$work/compiled"
"$work/compiled" >"$work/expected"
for flags in '-O0 -fsanitize=address' -O2; do
  # shellcheck disable=SC2086 # they are several
  g++ -std=c++17 $flags -Wall -Wextra -Werror -Wno-maybe-uninitialized -DFROM_TEXT -I"$work" \
    -I"$(dirname "$0")/../../include" "$source" "$@" -o "$work/written"
  "$work/written" <"$work/expected"
done
