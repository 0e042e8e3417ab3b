#!/usr/bin/env bash
# sliced_argument.sh COMPILER: a matrix must not copy a reference that may be to a derived class. The error comes from a
# header, so expect_errors.sh cannot check it.
set -euo pipefail
output=$("$@" -fsyntax-only -fno-caret-diagnostics -x c++ - 2>&1 <<END || true
#include <ebb/ebb.hpp>
struct Spring {
  double k = 3;
  virtual double energy() const { return k * k; }
};
auto curvature = ebb::hessian([](const Spring& spring) { return spring.energy(); });
END
)
echo "$output"
[[ $(grep -c 'error: ' <<<"$output") == 1 && $output == *'would slice'*'take a final class'* ]]
