/* Enzyme's calls, in a file that is both C and C++. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are Enzyme's names */
struct Pair {
  double first;
  double second;
};
struct Mixed {
  float narrow;
  double wide;
};
struct Taped {
  void* tape;
  double value;
};

double __enzyme_autodiff(void*, ...);
struct Pair __enzyme_autodiff_pair(void*, ...);
struct Mixed __enzyme_autodiff_mixed(void*, ...);
double __enzyme_fwddiff(void*, ...);
struct Pair __enzyme_fwddiff_pair(void*, ...);
void* __enzyme_augmentfwd(void*, ...);
struct Taped __enzyme_augmentfwd_value(void*, ...);
double __enzyme_reverse(void*, ...);
size_t __enzyme_augmentsize(void*, ...);
extern int enzyme_const, enzyme_dup, enzyme_dupnoneed, enzyme_out, enzyme_primal_return, enzyme_const_return;
extern int enzyme_runtime_activity, enzyme_allocated, enzyme_tape, enzyme_nofree;

/* These derivatives are not the true ones, so that the test can tell them from Ebb's. */
double staircase(double x, int steps) { return floor(x * steps); }
double staircase_derivative(double x, double dx, int steps) { return 0 * x + (steps * dx); }
void staircase_augmented(double x, int steps, int shadow) { (void)(x + steps + shadow); }
double staircase_gradient(double x, int steps, int shadow, double seed) {
  return 0 * (x + shadow) + (10 * steps * seed);
}
void* __enzyme_register_derivative_staircase[] = {(void*)staircase, (void*)staircase_derivative};
void* __enzyme_register_gradient_staircase[] = {(void*)staircase, (void*)staircase_augmented,
                                                (void*)staircase_gradient};

void cube(double* x) { *x = *x * *x * *x; }
void* cube_augmented(double* x, const double* dx) {
  double* tape = (double*)malloc(sizeof *dx);
  *tape = *x;
  cube(x);
  return tape;
}
void cube_gradient(const double* x, double* dx, void* tape) {
  (void)x;
  *dx *= 30 * *(double*)tape * *(double*)tape;
  free(tape);
}
void* __enzyme_register_gradient_cube[] = {(void*)cube, (void*)cube_augmented, (void*)cube_gradient};

__attribute__((enzyme_inactive)) static double marked(double x) { return x; }
static double registered(double x) { return x; }
void* __enzyme_inactivefn = (void*)registered;
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming) */

static int failures = 0;

static void expect(double found, double wanted, int line) {
  if (fabs(found - wanted) <= 1e-12) return;
  printf("FAILED: line %d gives %g, not %g\n", line, found, wanted);
  ++failures;
}
#define EXPECT(found, wanted) expect(found, wanted, __LINE__)

static double product(double a, double b) { return a * a * b; }
static float narrow_product(float a, double b) { return (float)(a * a * b); }
static double of_pair(struct Pair both) { return both.first * both.second; }

static double dot(const double* x, const double* y, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i] * y[i];
  return total;
}

static int scale(double* y, const double* x, double factor) {
  for (int i = 0; i < 2; ++i) y[i] = factor * x[i];
  return 2;
}

static double squared_in_place(double* x) { return *x *= *x; }

static double with_rules(double x) { return staircase(x, 3) + (x * marked(x) * registered(x)); }

static double cubed(double x) {
  cube(&x);
  return x;
}

static void returns_the_adjoints_of_numbers(void) {
  EXPECT(__enzyme_autodiff((void*)product, 3.0, enzyme_const, 5.0), 30);
  EXPECT(__enzyme_autodiff((void*)&product, enzyme_const, 3.0, enzyme_out, 0.0), 9);
  struct Pair pair = __enzyme_autodiff_pair((void*)product, 3.0, 5.0);
  EXPECT(pair.first + (100 * pair.second), 930);
  pair = __enzyme_autodiff_pair((void*)product, enzyme_primal_return, 3.0, "enzyme_const", 5.0);
  EXPECT(pair.first + (100 * pair.second), 3045);
  pair = __enzyme_autodiff_pair((void*)of_pair, pair);
  EXPECT(pair.first + (100 * pair.second), 4530);
  const struct Mixed mixed = __enzyme_autodiff_mixed((void*)narrow_product, 3.0F, 5.0);
  EXPECT(mixed.narrow + (100 * mixed.wide), 930);
}

static void adds_to_shadows(void) {
  double x[] = {0, 2};
  double y[] = {3, 4};
  double dx[] = {0, 0};
  double dy[] = {1, 10};
  __enzyme_autodiff((void*)dot, x, dx, enzyme_const, y, 2);
  __enzyme_autodiff((void*)dot, enzyme_dup, x, dx, enzyme_dup, x, dx, enzyme_const, 2);
  __enzyme_autodiff((void*)dot, x, dx, y, dy, 0);
  EXPECT(dx[0] + (100 * dx[1]), 803);
  __enzyme_autodiff((void*)dot, enzyme_runtime_activity, x, dx, y, y, 1);
  EXPECT(dx[0] + (100 * y[0]), 306);
  EXPECT(__enzyme_autodiff((void*)scale, enzyme_dupnoneed, y, dy, x, dx, 7.0), 20);
  EXPECT(dx[1] + dy[1] + y[1], 78 + 14);
  dx[1] = 1;
  __enzyme_autodiff((void*)squared_in_place, enzyme_const_return, x + 1, dx + 1);
  EXPECT(dx[1], 4);
}

static void gives_tangents(void) {
  const double x[] = {0, 2};
  const double dx[] = {1, 1};
  double y[2];
  double dy[2];
  EXPECT(__enzyme_fwddiff((void*)product, 3.0, 1.0, 5.0, 2.0), 48);
  EXPECT(__enzyme_fwddiff((void*)narrow_product, enzyme_dup, 3.0F, 1.0F, enzyme_const, 5.0), 30);
  const struct Pair pair = __enzyme_fwddiff_pair((void*)dot, enzyme_primal_return, x, dx, x, dx, 2);
  EXPECT(pair.first + (100 * pair.second), 404);
  __enzyme_fwddiff((void*)scale, y, dy, x, dx, 7.0, 1.0);
  EXPECT(dy[0] + (100 * dy[1]), 907);
}

static void splits(void) {
  const struct Taped taped = __enzyme_augmentfwd_value((void*)product, 3.0, enzyme_const, 5.0);
  EXPECT(taped.value, 45);
  EXPECT(__enzyme_reverse((void*)product, enzyme_nofree, 3.0, enzyme_const, 5.0, 2.0, taped.tape), 60);
  EXPECT(__enzyme_reverse((void*)product, 3.0, enzyme_const, 5.0, 1.0, taped.tape), 30);

  double x[] = {1, 2};
  double dx[] = {0, 0};
  double y[2];
  double dy[] = {0, 0};
  char room[16];
  EXPECT(__enzyme_augmentsize((void*)scale) <= sizeof room, 1);
  __enzyme_augmentfwd((void*)scale, enzyme_allocated, sizeof room, enzyme_tape, room, y, dy, x, dx, 7.0);
  x[1] = -1;
  dy[1] = 1;
  EXPECT(__enzyme_reverse((void*)scale, enzyme_allocated, sizeof room, enzyme_tape, room, y, dy, x, dx, 7.0), 2);
  EXPECT(dx[1], 7);
}

int main(void) {
  returns_the_adjoints_of_numbers();
  adds_to_shadows();
  gives_tangents();
  splits();
  EXPECT(__enzyme_autodiff((void*)with_rules, 2.0), 34);
  EXPECT(__enzyme_fwddiff((void*)with_rules, 2.0, 1.0), 7);
  EXPECT(__enzyme_autodiff((void*)cubed, 2.0), 120);
  return failures;
}
