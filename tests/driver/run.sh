#!/usr/bin/env bash
# run.sh EBB++ CLANG++ INCLUDE: ebb++ stands in for clang++.
set -euxo pipefail
ebb=$1 clang=$2 include=$3
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# A file that does not use Ebb compiles to the same bytes, if it stores no bodies.
for level in -O0 -O2; do
  "$ebb" --omit-bodies $level -g -Werror -c "$here/plain.cpp" -o with.o
  "$clang" $level -g -c "$here/plain.cpp" -o without.o
  cmp with.o without.o
done
"$ebb" --version >version
[ "$(head -n 1 version)" = "$("$clang" --version | sed -n 1p)" ]
grep -x 'Ebb [0-9.]*' version
OMPI_CXX=$ebb mpicxx --version | grep 'clang version'
"$ebb" --help >help
[ -f "$(sed -n 's/^To learn Ebb, read: //p' help)" ]

# The driver's own options reach the plugin, disturb no other argument, and draw no warning from a link.
for option in explain omit-bodies trap-nan; do
  grep -e "--$option" help
  "$ebb" -### "-DTEXT=a --$option b" "--$option" -c "$here/plain.cpp" 2>commands
  grep -F "\"-plugin-arg-ebb\" \"$option\"" commands | grep -F "\"TEXT=a --$option b\""
  "$ebb" -Werror "--$option" -shared with.o -o plain.so
done

"$ebb" -Werror -E "$here/subsets.cpp" -o /dev/null

# The text of derivatives replaces its own earlier version, and nothing else.
cp "$here/subsets.cpp" "my source.cpp"
"$ebb" --emit-derivatives "my text.hpp" "my source.cpp"
"$ebb" "my source.cpp" "--emit-derivatives=my text.hpp"
grep 'area_gradient_width(' "my text.hpp"
if "$ebb" --emit-derivatives "my source.cpp" "$here/subsets.cpp" 2>errors; then exit 1; fi
grep 'will not replace' errors
cmp "my source.cpp" "$here/subsets.cpp"
if "$ebb" --emit-derivatives - "$here/plain.cpp" 2>errors; then exit 1; fi
grep 'requests no derivative' errors

# Without the plugin, requests give one error, which names the remedy.
for compiler in "$clang" g++; do
  if "$compiler" -std=c++17 -I"$include" -c "$here/subsets.cpp" -o /dev/null 2>errors; then exit 1; fi
  [ "$(grep -c 'error: ' errors)" -eq 1 ]
  grep 'compile it with ebb++' errors
done

# Each subset has a symbol of its own.
"$ebb" -c "$here/subsets.cpp" -o subsets.o
nm subsets.o >symbols
grep 'ebb.gradient.area.wrt.width' symbols
grep 'ebb.gradient.area.wrt.height' symbols
"$ebb" subsets.o -o program
./program

for flags in "-O2 -fno-exceptions -fno-rtti" "-Os -ffast-math" "-O2 -std=c++23 -fPIC -fvisibility=hidden" "-fprofile-instr-generate"; do
  # shellcheck disable=SC2086  # several flags
  "$ebb" $flags "$here/subsets.cpp" -o program
  ./program
done

# Ebb's headers may be precompiled.
"$ebb" -x c++-header "$include/ebb/ebb.hpp" -o ebb.pch
"$ebb" -include-pch ebb.pch "$here/subsets.cpp" -o program
./program

# Errors find their line in a file as Windows saves it, under any name.
mkdir "größe eins"
{
  printf '\357\273\277'
  sed 's/$/\r/' "$here/../refusals/unseen_code.cpp"
} >"größe eins/my flow.cpp"
if "$ebb" --omit-bodies -c "größe eins/my flow.cpp" 2>errors; then exit 1; fi
line=$(grep -n 'x \* table_lookup' "$here/../refusals/unseen_code.cpp" | cut -d: -f1)
grep "my flow.cpp:$line:14: error: cannot differentiate the call to 'table_lookup" errors
