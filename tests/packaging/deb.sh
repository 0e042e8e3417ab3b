#!/usr/bin/env bash
# The Debian package needs its Clang, keeps to /usr, and works where it is unpacked.
# shellcheck source=tests/packaging/common.sh
source "$(dirname -- "$0")/common.sh"
set -x

"$CPACK_COMMAND" --config "$EBB_BINARY_DIR/CPackConfig.cmake" -B "$PWD"
package=./ebb_${EBB_VERSION}_amd64.deb
dpkg-deb --field "$package" Depends | tr ',' '\n' | sed 's/^ //' >depends
grep -xF "clang-$EBB_CLANG_MAJOR (>= 1:$EBB_CLANG_MAJOR.1)" depends
grep -xF "clang-$EBB_CLANG_MAJOR (<< 1:$EBB_CLANG_MAJOR.2)" depends
grep '^libstdc++6 ' depends
apt-get install --simulate --reinstall --no-install-recommends "$package" | grep '^Inst ebb '

root="$PWD/größe eins"
dpkg-deb --extract "$package" "$root"
[[ $(ls "$root") == usr && -f $root/usr/lib/libebb_mpi.a && -f $root/usr/share/doc/ebb/docs/tutorial.md ]]

# ebb++ must not put all of /usr/include before the standard library, or /usr/lib before the user's folders.
echo '#error "ebb++ searched its whole prefix"' >"$root/usr/include/cstdio"
echo 'not a library' >"$root/usr/lib/libmine.a"
ar rc libmine.a
"$root/usr/bin/ebb++" consumer/app.cpp -L. -lmine -o app
./app
rm "$root/usr/include/cstdio"

# On Debian, /lib is a link to /usr/lib.
ln -s usr/lib "$root/lib"
configure_consumer -DCMAKE_PREFIX_PATH="$root"
build_and_run_consumer
