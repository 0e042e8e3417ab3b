#!/usr/bin/env bash
# links.sh BIN: the same requests work however their library is compiled and linked.
# shellcheck source=tests/whole/common.sh
source "$(dirname -- "$0")/common.sh"

ebb++ -Wall -Werror -c requests.cpp
ebb++ -Wall -Werror -O1 -fPIC -ffunction-sections -fdata-sections -c materials.cpp relaxation.cpp
ar rcs libstatic.a materials.o relaxation.o
echo 'requests.o "materials.o" relaxation.o' >objects
for inputs in @objects "requests.o -L. -lstatic -Wl,--gc-sections -s" "requests.o libstatic.a -static" \
  "requests.o libstatic.a -fuse-ld=lld -Wl,--gc-sections" "requests.o libstatic.a -no-pie -Wl,--compress-debug-sections=zlib"; do
  # shellcheck disable=SC2086  # several flags
  ebb++ $inputs -o program
  ./program 2
done

# The same link again takes its derivatives from the cache, and so does one with a file that no request reaches.
entries() { find "$EBB_CACHE_DIR" -name 'llvmcache-*' -printf '%f %i\n' | sort; }
echo 'double unused(double x) { return x; }' >unused.cpp
ebb++ @objects -o program
entries >before
ebb++ @objects unused.cpp -o again
entries | diff before -
./again 2
find "$EBB_CACHE_DIR" -name 'llvmcache-*' -exec truncate -s 100 {} +
ebb++ @objects -o again
cmp program again

# A strong definition replaces a weak one. If another compiler made it, the weak body must not be used.
echo 'double damping(double x) { return 11 * x; }' >strong.cpp
ebb++ @objects strong.cpp -o program
./program 11
g++ -c strong.cpp
fails_with "the call to 'damping(double)': no file of this link has stored its body" ebb++ @objects strong.o -o refused
[[ ! -e refused ]]

ebb++ -O2 -flto -fuse-ld=lld requests.o materials.cpp relaxation.cpp -o program
./program 2

# lld also redirects the calls of an inline function from its own file.
echo 'extern "C" inline double square(double x) { return x * x; } double area(double x) { return square(x); }' >area.cpp
cat >wrapped.cpp <<'END'
#include <ebb/ebb.hpp>
double area(double x);
extern "C" double __wrap_square(double x) { return 7 * x; }
int main() { return ebb::differentiate([](double x) { return area(x); })(3) != 7; }
END
fails_with "the call to 'square'" ebb++ area.cpp wrapped.cpp -fuse-ld=lld -Wl,--wrap=square -o refused
