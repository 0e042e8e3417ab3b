#!/usr/bin/env bash
# show.sh GENERATOR SEED: prints one program of the wide grammar, laid out for reading.
set -euo pipefail
# The first line is read by scripts, and must stay whole.
"$1" --wide "$2" 1 | clang-format-22 --style='{BasedOnStyle: Google, ColumnLimit: 120, ReflowComments: false}'
