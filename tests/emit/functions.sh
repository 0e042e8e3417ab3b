#!/usr/bin/env bash
# functions.sh EBB++ TEST NAME...: the text of these functions' derivatives gives what the compiled ones do.
set -euo pipefail
ebb=$1 test=$2
shift 2
here=$(cd -- "$(dirname -- "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The test's own requests would need the plugin.
{
  sed -e '/^void check_/,/^}/d' -e '/^int main/,$d' "$test"
  printf '%s\n' '#include "compare.hpp"' "int main() { $(printf 'SAME(%s); ' "$@") return check::failures; }"
} >"$work/functions.cpp"
"$here/run.sh" "$ebb" "$work/functions.cpp" -Wno-unused-function -I"$here"
