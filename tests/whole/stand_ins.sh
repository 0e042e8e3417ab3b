#!/usr/bin/env bash
# stand_ins.sh BIN: a file that does not include Ebb still gets the rules for its libraries, or else is refused.
# shellcheck source=tests/whole/common.sh
source "$(dirname -- "$0")/common.sh"

cat >main.cpp <<'END'
#include <cmath>
#include <ebb/ebb.hpp>
double deflection(double load);
int main() { return !(std::abs(ebb::differentiate(deflection)(0) + 1.0 / 3) < 1e-14); }
END
ebb++ -c main.cpp
ebb++ -Wall -Werror -isystem /usr/include/eigen3 main.o solve.cpp -o program
./program
ebb++ -Wall -Werror -isystem /usr/include/eigen3 -std=c++14 -c solve.cpp
fails_with 'compile that file as C++17 or later' ebb++ main.o solve.o -o program
