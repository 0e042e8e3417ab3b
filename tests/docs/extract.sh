#!/usr/bin/env bash
# extract.sh FOLDER PAGE.md...: puts each page's code in FOLDER/PAGE.
set -euo pipefail
for page in "${@:2}"; do
  name=$(basename -- "$page" .md)
  rm -rf "${1:?}/$name"
  mkdir -p "$1/$name/files"
  FOLDER=$1/$name awk -v page="$name.md" -f "$(dirname -- "$0")/extract.awk" <"$page"
done
