# shellcheck shell=bash
# What the tests of whole programs share. Each is given the folder of ebb++ and ebbcc, and works in a new folder.
set -euxo pipefail
export PATH=$1:$PATH
here=$(cd -- "$(dirname -- "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export EBB_CACHE_DIR=$work/cache
mkdir "$work/größe eins"
cd "$work/größe eins"
cp "$here"/*.{c,h,cpp,hpp} .

# fails_with WORDS COMMAND...: the command fails, and its messages have the words. They stay in the file `messages`.
fails_with() {
  if "${@:2}" 2>messages; then return 1; fi
  cat messages
  grep -qF -- "$1" messages
}
