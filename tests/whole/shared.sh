#!/usr/bin/env bash
# shared.sh BIN: derivatives use the code and the hidden state of a shared library, and notice when it changes.
# shellcheck source=tests/whole/common.sh
source "$(dirname -- "$0")/common.sh"

library() { ebb++ -O2 -shared -fPIC materials.cpp relaxation.cpp -o libmaterials.so "$@"; }
program() { ebb++ "$@" -L. -lmaterials "-Wl,-rpath,$PWD"; }

ebb++ -c requests.cpp
for flags in -g "-fvisibility=hidden -flto=thin -fuse-ld=lld -Wl,--gc-sections" -fvisibility=hidden; do
  # shellcheck disable=SC2086  # several flags
  library $flags
  program requests.o -o program
  ./program 2
done

# This derivative needs no body from the library, so it does not depend on the library's version.
cat >passive.cpp <<'END'
#include <ebb/ebb.hpp>
#include "materials.hpp"
int main() { return ebb::differentiate([](double x) { return x * (calls() + 1); })(2) != 1; }
END
program passive.cpp -o passive
./passive

echo 'double checked_log(double x) { return x; }' >preloaded.cpp
g++ -shared -fPIC preloaded.cpp -o libpreloaded.so
fails_with 'another library replaces one of its functions' env LD_PRELOAD=./libpreloaded.so ./program 2

strip libmaterials.so
if readelf -S libmaterials.so | grep ebb; then exit 1; fi
./program 2
fails_with 'no file of this link has stored its body' program requests.o -o refused

library -DSLOPE=6
fails_with "'libmaterials.so' has changed since this derivative was made" ./program 2
./passive

# A library of several files can ship one marked function's derivatives, and none of its code.
cat >api.hpp <<'END'
#include <ebb/ebb.hpp>
EBB_DIFFERENTIABLE double shipped(double x);
END
printf '#include "api.hpp"\n#include "materials.hpp"\ndouble shipped(double x) { return both_shapes(x); }' >api.cpp
printf '#include "api.hpp"\nint main() { return ebb::differentiate(shipped)(1) != 11; }' >client.cpp
library api.cpp -s
program client.cpp -o client
./client
