#!/usr/bin/env bash
# build_and_run.sh COMPILER ARGUMENT...: compiles a program with warnings as errors, and runs it.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
EBB_CACHE_DIR=$folder "$@" -Wall -Wextra -Werror -Wno-vla-cxx-extension -Wno-deprecated-declarations -o "$folder/program"
"$folder/program"
