#!/usr/bin/env bash
# layout.sh EBB++: the text does not compile where a type has another layout than it was written for.
set -euo pipefail
ebb=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >body.hpp <<'END'
struct Body {
#ifdef SWAPPED
  double speed, mass;
#else
  double mass, speed;
#endif
#ifdef LONGER
  double charge;
#endif
};
inline double momentum(const Body* bodies) { return bodies[1].mass * bodies[1].speed; }
END
printf '%s\n' '#include <ebb/ebb.hpp>' '#include "body.hpp"' 'const auto request = ebb::gradient(momentum);' >requests.cpp
printf '%s\n' '#include "body.hpp"' '#include "derivatives.hpp"' >main.cpp
"$ebb" --emit-derivatives derivatives.hpp requests.cpp

g++ -std=c++17 -fsyntax-only -fno-exceptions -Wall -Wextra -Werror main.cpp
for change in SWAPPED LONGER; do
  errors=$(g++ -std=c++17 -fsyntax-only -D$change main.cpp 2>&1 || true)
  grep 'this type has another layout now' <<<"$errors"
done
