#!/usr/bin/env bash
# mechanism.sh COMPILER INCLUDE: run.sh passes a page that is right, and fails each way of making it wrong.
set -euo pipefail
here=$(cd -- "$(dirname -- "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >right <<'END'
# A page
```cpp
int y = 2;  // y is 2
```
```cpp
// whole.cpp
```
```console
$ wc -l whole.cpp
1 whole.cpp
```
END
printf '%s\n' '#include "stated.hpp"' 'int main() {' '#include "page/top_1.inc"' 'return check::failures; }' >page.cpp

build_and_run=("$here/../support/build_and_run.sh" "$1" -I"$2" -I"$here" "$work/page.cpp")
run_after() {
  sed "$1" right >page.md
  "$here/run.sh" "$work/page.md" "$work/page.cpp" "${build_and_run[@]}"
}
expect_failure() {
  if run_after "$1" >output 2>&1; then
    echo "FAILED: the page passed after the edit $1" >&2
    exit 1
  fi
  grep -F "$2" output
}

run_after ''
expect_failure 's/y is 2/y is 3/' 'line 3: y is 2, expected 3'
expect_failure 's/y is 2/&\n\nint z;/' 'lacks the line: #include "page/top_2.inc"'
expect_failure 's/^1 whole/2 whole/' 'print something else'
expect_failure 's/wc -l whole.cpp/true/' 'no command or file uses whole.cpp'
expect_failure 's/wc -l whole.cpp/& \&\& false/' 'failed with no error message'
