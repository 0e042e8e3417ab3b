#!/usr/bin/env bash
# run.sh EBB++ PYTHON: builds examples/python as docs/python.md says, and checks its results.
set -euxo pipefail
ebb=$1 python=$2
here=$(cd "$(dirname "$0")" && pwd)
example=$here/../../examples/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

eval "includes=($("$python" -m pybind11 --includes))"
# shellcheck disable=SC2154  # eval sets it, because pybind11 quotes its paths for the shell
"$ebb" -O1 -Wall -Wextra -Werror -shared -fPIC "${includes[@]/#-I/-isystem}" "$example/pendulum.cpp" -o "$work/pendulum.so"
PYTHONPATH=$work:$example PYTHONDONTWRITEBYTECODE=1 "$python" "$here/test_pendulum.py"
