#!/usr/bin/env bash
# run.sh BIN FILECHECK SOURCE: each line "// print: FUNCTION ANALYSIS" of the source runs ebb-opt on that function. The
# output must match the lines of FileCheck whose prefix is the function's name.
set -euo pipefail
bin=$1 filecheck=$2 source=$3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$bin/ebb++" -Wall -Wextra -Werror -c "$source" -o /dev/null "-fplugin-arg-ebb-save=$folder/program"
grep '^// print: ' "$source" | while read -r _ _ function analysis; do
  "$bin/ebb-opt" "$folder/program" --function="$function" --print="$analysis" >"$folder/printed"
  "$filecheck" --check-prefix="$function" --input-file="$folder/printed" "$source"
done
