#!/usr/bin/env bash
# random.sh EBB++ GENERATOR FIRST COUNT: the text of generated programs' derivatives gives what the compiled ones do.
set -euo pipefail
ebb=$1 generator=$2 first=$3 count=$4
here=$(cd -- "$(dirname -- "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

checks=
for ((seed = first; seed < first + count; ++seed)); do
  program=$("$generator" "$seed" 1 | sed '/^int main/,$d')
  # The text cannot catch an exception.
  [[ $program == *"try {"* ]] && continue
  cat <<END
$program
double program_$seed(const double* x, int) {
  Array<double> y;
  std::copy_n(x + size, size, y.begin());
  const double result = seed_$seed::f<double, float>(x, y.data(), size);
  return std::inner_product(y.begin(), y.end(), weights.begin(), result);
}
END
  checks+="SAME_AS(program_$seed, program_$seed, 1e-6);"
done >"$work/programs.cpp"
printf '%s\n' '#include "compare.hpp"' "int main() { $checks return check::failures; }" >>"$work/programs.cpp"
"$here/run.sh" "$ebb" "$work/programs.cpp" -w -ffp-contract=off -I"$here" -I"$here/../random"
