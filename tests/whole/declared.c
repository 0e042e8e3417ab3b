/* Derivatives that are declared as in C. This file is also compiled as C++. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "springs.h"

#ifdef __cplusplus
extern "C"
#endif
    double closed_cube(double x);

float distance_gradient(struct Point point, float scale, struct Point* d_point, float* d_scale) EBB_GRADIENT(distance);
float distance_jvp(struct Point point, float scale, const struct Point* t_point, const float* t_scale, float* tangent)
    EBB_JVP(distance);
void square_gradient(double* numbers, int count, double* d_numbers, int* d_count) EBB_GRADIENT(square_all);
static double sum_gradient(const double numbers[], int count, double d_numbers[], void* none) EBB_GRADIENT(copied_sum);
double logged_gradient(double x, double* d_x) EBB_GRADIENT(logged);
double rules_gradient(const double* numbers, double x, double* d_numbers, double* d_x) EBB_GRADIENT(through_rules);
double cube_slope(double x, const double* t_x, double* tangent) EBB_JVP(closed_cube);
double blas_gradient(const double* numbers, double* d_numbers) EBB_GRADIENT(through_blas);

static int failures = 0;

static void expect_at(double got, double wanted, int line) {
  if (fabs(got - wanted) <= 1e-6 * fabs(wanted)) return;
  printf("line %d: got %.17g, wanted %.17g\n", line, got, wanted);
  ++failures;
}

#define EXPECT(got, wanted) expect_at(got, wanted, __LINE__)

static void test_arguments(void) {
  const struct Point point = {3, 4};
  const struct Point direction = {1, 0};
  struct Point slope = {0, 0};
  float d_scale = 0;
  float tangent = 0;
  EXPECT(distance_gradient(point, 2, &slope, &d_scale), 10);
  EXPECT(slope.y, 1.6);
  EXPECT(d_scale, 5);
  EXPECT(distance_jvp(point, 2, &direction, 0, &tangent), 10);
  EXPECT(tangent, 1.2);

  double places[] = {0, 1, 3};
  double d_places[] = {0, 0, 0};
  struct Chain chain = {3, places, 0};
  struct Chain d_chain = {0, d_places, 0};
  use_cubic_law(&chain);
  EXPECT(chain_gradient(&chain, &d_chain), 9);
  EXPECT(d_places[1], -9);
}

static void test_arrays(void) {
  double numbers[] = {2, 3};
  double slopes[] = {0, 0};
  EXPECT(sum_gradient(numbers, 0, slopes, 0), 0);
  EXPECT(sum_gradient(numbers, 2, slopes, 0), 13);
  EXPECT(slopes[1], 6);
  square_jvp(numbers, 2, slopes, 0);
  EXPECT(slopes[1], 36);
  square_gradient(numbers, 2, slopes, 0);
  EXPECT(slopes[1], 36 * 18);
}

static void test_rules(void) {
  const double numbers[] = {2, 3};
  const double one = 1;
  double slopes[] = {0, 0};
  double slope = 0;
  EXPECT(rules_gradient(numbers, 2, slopes, &slope), 68);
  EXPECT(slope, 12);
  EXPECT(slopes[0], 30);
  EXPECT(cube_slope(3, &one, &slope), 27);
  EXPECT(slope, 27);
  EXPECT(blas_gradient(numbers, slopes), 13);
  EXPECT(slopes[0], 34);
}

static void test_statics(void) {
  double slope = 0;
  EXPECT(logged(1), 11);
  EXPECT(logged_gradient(1, &slope), 48);
  EXPECT(slope, 48);
  EXPECT(logged(1), 117);
}

#ifndef __cplusplus
static double trace(int n, double matrix[n][n]) { return matrix[0][0] * matrix[n - 1][n - 1]; }
double trace_gradient(int n, double matrix[n][n], int* d_n, double d_matrix[n][n]) EBB_GRADIENT(trace);

static int errors = 0;

static void count_error(const char* message) { errors += strstr(message, "declared.c:") != 0; }

static void test_only_in_c(void) {
  double matrix[2][2] = {{2, 0}, {0, 5}};
  double slopes[2][2] = {{0, 0}, {0, 0}};
  EXPECT(trace_gradient(2, matrix, 0, slopes), 10);
  EXPECT(slopes[1][1], 2);
  ebb_on_error(count_error);
  EXPECT(isnan(sum_gradient(matrix[0], 2, matrix[0], 0)) != 0, 1);
  EXPECT(errors, 1);
}
#endif

int main(void) {
  test_arguments();
  test_arrays();
  test_rules();
  test_statics();
#ifndef __cplusplus
  test_only_in_c();
#endif
  return failures;
}
