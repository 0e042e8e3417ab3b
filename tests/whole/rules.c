/* No other file sees these rules. */
#include <ebb/ebb.h>

#ifdef __cplusplus
extern "C" {
#endif

double closed_cube(double x);
double closed_dot(const double* numbers, int count);

double cube_jvp(double x, const double* t_x, double* tangent) EBB_JVP_RULE(closed_cube);
void cube_pullback(double x, double* d_x, double seed) EBB_PULLBACK_RULE(closed_cube);
void dot_extents(const double* numbers, int count, size_t* extents) EBB_EXTENTS(closed_dot);
void dot_pullback(const double* numbers, int count, double* d_numbers, int* d_count, double seed)
    EBB_PULLBACK_RULE(closed_dot);

double cube_jvp(double x, const double* t_x, double* tangent) {
  *tangent = t_x ? 3 * x * x * *t_x : 0;
  return closed_cube(x);
}

void cube_pullback(double x, double* d_x, double seed) {
  if (d_x) *d_x += 3 * x * x * seed;
}

void dot_extents(const double* numbers, int count, size_t* extents) {
  (void)numbers;
  extents[0] = count;
}

void dot_pullback(const double* numbers, int count, double* d_numbers, int* d_count, double seed) {
  (void)d_count;
  if (!d_numbers) return;
  d_numbers[0] += numbers[count - 1] * seed;
  d_numbers[count - 1] += numbers[0] * seed;
}

#ifdef __cplusplus
}
#endif
