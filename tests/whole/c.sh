#!/usr/bin/env bash
# c.sh BIN: derivatives, rules and marks in C, and the same source as C++.
# shellcheck source=tests/whole/common.sh
source "$(dirname -- "$0")/common.sh"

gcc -c closed.c
ebbcc -std=c99 -Wall -Wextra -Wpedantic -Werror -O2 -c springs.c rules.c
ebbcc -std=c11 -Wall -Wextra -Wpedantic -Werror -g declared.c springs.o rules.o closed.o -lblas -o program
./program
ebb++ -Wall -Wextra -Werror -x c++ declared.c rules.c -x none springs.o closed.o -lblas -o program
./program

ebbcc -r springs.o rules.o -o joined.o
ebbcc -fsanitize=address declared.c joined.o closed.o -lblas -o program
./program

# The same source gives the same object, and a program with no derivative needs no C++ library.
ebbcc -std=c99 -Wall -Wextra -Wpedantic -Werror -O2 -c springs.c -o again.o
cmp springs.o again.o
echo 'int main(void) { return 0; }' >plain.c
ebbcc plain.c -o plain
if readelf -d plain | grep -F 'libstdc++'; then exit 1; fi

# A call to BLAS is no reason to store bodies that the user has left out.
cat >private.c <<'END'
double cblas_ddot(int n, const double* x, int incx, const double* y, int incy);
double square(const double* x) { return cblas_ddot(2, x, 1, x, 1); }
END
ebbcc --omit-bodies -c private.c
if grep -aF EbbFile private.o; then exit 1; fi

# refuses WORDS DECLARATION
refuses() {
  printf '#include <ebb/ebb.h>\r\nstruct S { double x; };\r\ndouble f(const double* x, int n), g(struct S s), v(int n, ...);\r\n%s;\r\n' "$2" >wrong.c
  fails_with "$1" ebbcc -c wrong.c
  grep 'wrong.c:4:.*error' messages
}
refuses "declare it as 'double df(const double *, int, double *, int *)'" 'double df(const double* x, int n, double* dx) EBB_GRADIENT(f)'
refuses 'does not fit' 'double df(const double* x, int n, float* dx, int* dn) EBB_GRADIENT(f)'
refuses 'does not fit' 'double df(const double* x, int n, const double* dx, int* dn) EBB_GRADIENT(f)'
refuses 'wrong result type' 'void df(const double* x, int n, double* dx, int* dn) EBB_GRADIENT(f)'
refuses 'must have 5 parameters' 'double df(const double* x, int n, double* dx, int* dn) EBB_JVP(f)'
refuses 'a fixed list' 'double dv(int n, int* dn) EBB_GRADIENT(v)'
refuses 'write this rule with EBB_RULE' 'void dg(struct S s, struct S* ds, double seed) EBB_PULLBACK_RULE(g)'
refuses 'EBB_EXTENTS' 'void df(const double* x, int n, double* dx, int* dn, double seed) EBB_PULLBACK_RULE(f)'
fails_with 'compile with ebbcc' gcc "-I$here/../../include" -c declared.c

# A copy of a struct is no adjoint for it, since the gradient would be added to the input.
cat >copied.c <<'END'
#include <ebb/ebb.h>
struct Row { int size; double* entries; };
double first(const struct Row* row) { return row->entries[0]; }
double first_gradient(const struct Row* row, struct Row* d_row) EBB_GRADIENT(first);
int main(void) {
  double entries[] = {1};
  struct Row row = {1, entries}, d_row = row;
  first_gradient(&row, &d_row);
}
END
ebbcc -Wall -Werror copied.c -o copied
fails_with 'points to the same numbers as its adjoint' ./copied
