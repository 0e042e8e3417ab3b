#!/usr/bin/env bash
# exports.sh EBB++ INCLUDE: derivatives cross object files, static and shared libraries, and dlopen.
set -euxo pipefail
ebb=$1 include=$2
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# With its bodies stored, the link step would not need the exports.
"$ebb" --omit-bodies -O2 -fPIC -ffunction-sections -fdata-sections -c "$here/model.cpp"
"$ebb" -c "$here/linked.cpp"
ar rcs libstatic.a model.o
"$ebb" -shared model.o -o libshared.so
for model in model.o "-L. -lstatic -Wl,--gc-sections" "-L. -lshared -Wl,-rpath,$work" "-L. -lstatic -static"; do
  # shellcheck disable=SC2086  # several flags
  "$ebb" linked.o $model -o linked
  ./linked
done

"$ebb" linked.o "$here/model.cpp" -o linked
./linked with-bodies

# Release 0.1.0 compiled this object from the same model.cpp, with -O2 -fPIC. Its exports must keep working.
"$ebb" linked.o "$here/released/model.o" -o linked
./linked

# A program that took some of the runtime from its own archive and the rest from a library could mix two releases.
[ "$(ar t "$(dirname "$ebb")/../lib/libebb_runtime.a" | wc -l)" -eq 1 ]

"$ebb" -fsanitize=address,undefined -fno-sanitize-recover=all "$here/loaded.cpp" -o loaded
"$ebb" -shared -fPIC -fvisibility=hidden -s "$here/model.cpp" -o libhidden.so
./loaded ./libhidden.so

# Under another compiler the marks are empty, so the target has no derivative.
g++ -Wall -Werror -I"$include" -fPIC -c "$here/model.cpp" -o plain.o
g++ -shared plain.o -o libplain.so
./loaded ./libplain.so "Creep::energy(std::vector<double, std::allocator<double> > const&) const', called as 'Law::energy', has no derivative: mark"

cat >future.s <<'END'
.section .note.ebb, "a", @note
.long 4, 8, 1000
.asciz "Ebb"
.long 0, 0
.section .note.GNU-stack, "", @progbits
END
g++ -shared plain.o future.s -o libfuture.so
./loaded ./libfuture.so "exports derivatives in version 1000 of the format"
