#!/usr/bin/env bash
# sizes.sh COMPILER: deep code compiles, and code that is too large or too slow is refused at its line.
set -euo pipefail
ebb=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# repeat COUNT TEXT: THIS counts from one, and LAST is one less.
repeat() {
  seq "$1" | awk -v text="$2" '{ line = text; gsub(/THIS/, $1, line); gsub(/LAST/, $1 - 1, line); print line }'
}

# Reads a function f of one number, whose slope at 1 is to be $1.
program() {
  echo '#include <ebb/gradient.hpp>'
  cat
  echo "int main() { double slope = 0; ebb::gradient(f)(1, &slope); return slope != $1; }"
}

refused() {
  if "$ebb" -c "$1" "${@:3}" 2>errors || ! grep -q "^$1:$2" errors || [ -e "${1%.cpp}.o" ]; then
    echo "$1 was not refused with '$2'"
    cat errors
    exit 1
  fi
}

{
  echo 'double f0(double x) { return x; }'
  repeat 3000 'double fTHIS(double x) { return fLAST(x) + x; }'
  echo 'double f(double x) { return f3000(x); }'
} | program 3001 >calls.cpp
"$ebb" calls.cpp -o calls && ./calls || exit 1

{
  echo 'struct T0 { double number; };'
  repeat 6 'struct TTHIS { TLAST parts[16]; };'
  echo 'T6* all = new T6; double f(double x) {'
  echo "  double& last = all->$(repeat 6 'parts[15].' | tr -d '\n')number; last = 3 * x; return last; }"
} | program 3 >arrays.cpp
"$ebb" arrays.cpp -o arrays && ./arrays || exit 1

{
  echo 'struct T0 { double number; };'
  repeat 30 'struct TTHIS { TLAST a, b; };'
  echo 'T30* all; double f(double x) { return all ? x : 0; }'
} | program 0 >fields.cpp
refused fields.cpp "32:.*more than 250000 fields"

loops() {
  echo 'volatile int count; double f(double x) { const int n = count; double y = x;'
  repeat "$1" 'for (int i = 0; i < n; ++i) y = y * x + THIS;'
  echo 'return y; }'
}
loops 2001 | program 1 >loops.cpp
refused loops.cpp "2:.*it has 2001 loops"
loops 2000 | program 1 >slow.cpp
refused slow.cpp "2004:.*after 1 s" -fplugin-arg-ebb-seconds=1
