#!/usr/bin/env bash
# scaling.sh BIN CLANG [LINES...]: prints what it takes to build a generated C program of many files, and its gradient.
#
# Each function has ten lines, with a loop and a branch, and each file has a hundred functions. In the shape `chain` a
# function calls the one before it, and in the shape `tree` it calls two others. The gradient reaches all of them.
set -euo pipefail
bin=$(realpath -- "$1") clang=$2
shift 2
(($#)) || set -- 10000 100000
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export EBB_CACHE_DIR=$folder/cache LC_ALL=C

# generate SHAPE FUNCTIONS
generate() {
  rm -f ./*.c ./*.o
  awk -v shape="$1" -v count="$2" 'BEGIN {
    for (i = 0; i < count; ++i) {
      if (i % 100 == 0) { close(file); file = "part" i / 100 ".c"; print "#include <math.h>" >file }
      declared = called = ""
      for (k = 1; k <= (shape == "tree" ? 2 : 1); ++k)
        if ((callee = shape == "tree" ? 2 * i + k : i + 1) < count) {
          declared = declared "double f" callee "(const double*, int); "
          called = called " + f" callee "(x, n)"
        }
      printf "%s\ndouble f%d(const double* x, int n) {\n  double sum = 0;\n", declared, i >file
      printf "  for (int j = 0; j < n; ++j) {\n    const double a = sin(x[j] + %d);\n", i >file
      printf "    if (a > 0) sum += a * x[j];\n    else sum -= a * a;\n  }\n  return sum%s;\n}\n", called >file
    }
  }'
  cat >main.c <<'END'
#include <math.h>
double f0(const double* x, int n);
#ifdef PLAIN
int main(void) { return isnan(f0((double[]){0.3, 0.7}, 2)); }
#else
#include <ebb/ebb.h>
double gradient(const double* x, int n, double* dx, int* dn) EBB_GRADIENT(f0);
int main(void) {
  double slopes[2] = {0, 0};
  gradient((double[]){0.3, 0.7}, 2, slopes, 0);
  const double difference = (f0((double[]){0.3 + 1e-7, 0.7}, 2) - f0((double[]){0.3 - 1e-7, 0.7}, 2)) / 2e-7;
  return !(fabs(slopes[0] - difference) < 1e-4 * (1 + fabs(difference)));
}
#endif
END
}

# Prints the seconds and the peak megabytes of a command.
measure() {
  /usr/bin/time -o measured -f '%e %M' "$@"
  awk '{ printf "%s %d", $1, $2 / 1024 }' measured
}

# The first link of a C program compiles Ebb's C++ headers, and later links take those from the cache.
generate chain 1
"$bin/ebbcc" ./*.c
row='%-6s %8s %8s %10s %8s %8s %9s  %s\n'
# shellcheck disable=SC2059
printf "$row" shape lines plain_s compile_s link_s link_mb relink_s ''
for shape in chain tree; do
  for lines in "$@"; do
    generate $shape $((lines / 10))
    read -r plain _ <<<"$(measure "$clang" -O2 -DPLAIN ./*.c -lm)"
    read -r compile _ <<<"$(measure "$bin/ebbcc" -O2 -c ./*.c)"
    read -r link peak <<<"$(measure "$bin/ebbcc" ./*.o)"
    read -r relink _ <<<"$(measure "$bin/ebbcc" ./*.o)"
    verdict=$(./a.out && echo right || echo WRONG)
    # shellcheck disable=SC2059
    printf "$row" $shape "$lines" "$plain" "$compile" "$link" "$peak" "$relink" "$verdict"
    [[ $verdict == right ]]
  done
done
