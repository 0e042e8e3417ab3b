// What second derivatives, patterns and lanes cannot go through.
#include <mpi.h>

#include <cmath>
#include <ebb/ebb.hpp>
#include <map>

double in_parallel(const double* x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)  // error: cannot differentiate the gradient of a parallel region
  for (int i = 0; i < 4; ++i) sum += x[i] * x[i];
  return sum;
}

double slope_in_parallel(const double* x) {
  double slopes[4] = {};
  ebb::gradient(in_parallel)(x, slopes);
  return slopes[0];
}

void exchanged(const double* x, double* y) {
  MPI_Reduce_local(x, y, 2, MPI_DOUBLE, MPI_SUM);  // error: sparsity pattern of 'MPI_Reduce_local'
}

double as_bytes(const double* x) {
  double copy = *x;
  MPI_Bcast(&copy, sizeof copy, MPI_BYTE, 0, MPI_COMM_WORLD);  // error: whose buffer has numbers as bytes
  return copy * copy;
}

EBB_DIFFERENTIABLE double once(double x);
EBB_TWICE_DIFFERENTIABLE double twice(double x);

double through_once(const double* x) {
  return once(*x);  // error: second derivative of the call to 'once(double)': its body is not in this file
}
// also: mark its declaration EBB_TWICE_DIFFERENTIABLE

double through_twice(double x) {
  return twice(x);  // error: the inner derivative is in reverse mode
}

double slope_in_reverse(double x) {
  double slope = 0;
  ebb::gradient(through_twice)(x, &slope);
  return slope;
}

double first_entry(const std::map<int, double>& table) {
  return table.at(0);  // error: whose argument holds a node-based container
}

double slope_in_table(double x) {
  const std::map<int, double> table{{0, x}};
  const std::map<int, double> direction{{0, 1}};
  return ebb::jvp(first_entry)(table, &direction).tangent;
}

double exported(double x) {
  return once(x);  // error: cannot carry several lanes through a rule, an exported derivative
}

double extended(double x) {
  return static_cast<double>(std::exp(static_cast<long double>(x)));  // error: a long double
}

void request() {
  ebb::gradient(slope_in_parallel);
  ebb::sparse_jacobian(exchanged, 2, 2);
  ebb::hvp(as_bytes, 1);
  ebb::hvp(through_once, 1);
  ebb::gradient(slope_in_reverse);
  ebb::gradient(slope_in_table);
  ebb::vector_jvp<4>(exported);
  ebb::vector_jvp<4>(extended);
}
