/* A model in C, with the idioms that C programs use. */
#pragma once

#include <ebb/ebb.h>

#ifdef __cplusplus
extern "C" {
#endif

struct Point {
  double x, y;
};

struct Chain {
  int count;
  double* places;
  double (*law)(double);
};

void use_cubic_law(struct Chain* chain);
double chain_energy(const struct Chain* chain);
float distance(struct Point point, float scale);
void square_all(double* numbers, int count);
double copied_sum(const double* numbers, int count);
double logged(double x);
double through_rules(const double* numbers, double x);
double through_blas(const double* numbers);

/* Every file that includes this header declares these. */
double chain_gradient(const struct Chain* chain, struct Chain* d_chain) EBB_GRADIENT(chain_energy);
void square_jvp(double* numbers, int count, double* t_numbers, const int* t_count) EBB_JVP(square_all);

#ifdef __cplusplus
}
#endif
