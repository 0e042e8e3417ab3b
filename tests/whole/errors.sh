#!/usr/bin/env bash
# errors.sh BIN: what cannot be linked gives an error that names its line and a remedy.
# shellcheck source=tests/whole/common.sh
source "$(dirname -- "$0")/common.sh"

cat >main.cpp <<'END'
#include <ebb/ebb.hpp>
double model(double x);
int main() { return ebb::differentiate(model)(2) != 7; }
END
cat >"my model.cpp" <<'END'
double first(double x), second(double x);
double model(double x) {
  const double part = first(x);
  return part + second(x);
}
END
echo 'double first(double x) { return x * x; } double second(double x) { return 3 * x; }' >parts.cpp
ebb++ -c main.cpp "my model.cpp" parts.cpp
link() { ebb++ main.o "my model.o" "$@" -o program; }
link parts.o
./program

g++ -c parts.cpp -o foreign.o
ebb++ --omit-bodies -c parts.cpp -o omitted.o
strip -g parts.o -o stripped.o
for opaque in foreign.o omitted.o stripped.o; do
  fails_with "my model.cpp:3:23: error: cannot differentiate the call to 'first(double)'" link $opaque
  grep -F "my model.cpp:4:17: error: cannot differentiate the call to 'second(double)'" messages
  grep -F 'compile its file with ebb++' messages
  [[ ! -e program ]]
done
echo 'extern "C" double __wrap__Z5firstd(double x) { return x; }' >wrapper.cpp
fails_with "the call to 'first(double)'" link parts.o wrapper.cpp -Wl,--wrap=_Z5firstd
echo 'int absent(); int main() { return absent(); }' >plain.cpp
fails_with 'absent()' ebb++ plain.cpp -o program

# A template has a specialisation that its users do not see, in the request's file and in another.
cat >power.hpp <<'END'
template <int N>
double power(double x) { return x * x; }
END
printf '#include "power.hpp"\ntemplate <> double power<3>(double x) { return x * x * x; }' >cube.cpp
printf '#include "power.hpp"\ndouble model(double x) { return power<3>(x); }\n' >user.cpp
cat user.cpp main.cpp >whole.cpp
for sources in "main.cpp user.cpp" whole.cpp; do
  # shellcheck disable=SC2086
  fails_with "power.hpp:2: a derivative needs 'double power<3>(double)'" ebb++ $sources cube.cpp -o program
done
echo 'template <> double power<3>(double x);' >>power.hpp
sed 's/7/12/' whole.cpp | ebb++ -x c++ - -x none cube.cpp -o program
./program

# One file holds a function constant, and another wants its derivative.
cat >scaled.cpp <<'END'
#include <ebb/ebb.hpp>
EBB_CONSTANT double first(double x);
double second(double x) { return 3 * x + first(1); }
END
echo 'double first(double x) { return x * x; }' >first.cpp
ebb++ -c scaled.cpp first.cpp
fails_with "my model.cpp:3:23: error: cannot differentiate the call to 'first(double)'" link scaled.o first.o
grep -F 'one file marks it EBB_CONSTANT' messages
echo 'double second(double x); double model(double x) { return 4 * x + second(x); }' >marked_only.cpp
ebb++ main.o marked_only.cpp scaled.o first.o -o program
./program

fails_with 'link_with_ebb++_or_ebbcc' g++ main.o "my model.o" parts.o "$1/../lib/libebb_runtime.a" -o program
strip -g main.o -o lost.o
fails_with 'has lost the bodies' ebb++ lost.o "my model.o" parts.o -o program

# overwrite OFFSET BYTES: changes the stored record of parts.o, in changed.o.
overwrite() {
  cp parts.o changed.o
  printf %b "$2" | dd of=changed.o bs=1 conv=notrunc seek=$(($(grep -abo EbbFile parts.o | cut -d: -f1) + $1))
}
overwrite 7 '\x63'
fails_with "stored for 'parts.cpp': their format has version 99" link changed.o
overwrite 200 'damage'
fails_with "stored for 'parts.cpp': they are damaged" link changed.o
overwrite 0 'damage'
fails_with 'are damaged' link changed.o
