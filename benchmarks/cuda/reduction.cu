// The sum of a nonlinear term: a tree in each block, and then an atomic.
#include "compare.hpp"

constexpr int block = 256;

__global__ void reduction(const double* x, double* total, int n) {
  __shared__ double part[block];
  const int t = threadIdx.x;
  const int i = (blockIdx.x * block) + t;
  part[t] = i < n ? x[i] * exp(-x[i] * x[i]) : 0;
  __syncthreads();
  for (int half = block / 2; half > 0; half /= 2) {
    if (t < half) part[t] += part[t + half];
    __syncthreads();
  }
  if (t == 0) atomicAdd(total, part[0]);
}

/// Every term has the total's adjoint, so the tree needs no reverse. The total is added to, so its adjoint stays.
__global__ void reduction_by_hand(const double* __restrict__ x, double* __restrict__ total, int n,
                                  double* __restrict__ dx, const double* __restrict__ dtotal) {
  __shared__ double part[block];
  const int t = threadIdx.x;
  const int i = (blockIdx.x * block) + t;
  double term = 0;
  if (i < n) {
    const double square = x[i] * x[i];
    const double bell = exp(-square);
    term = x[i] * bell;
    dx[i] += *dtotal * bell * (1 - (2 * square));
  }
  part[t] = term;
  __syncthreads();
  for (int half = block / 2; half > 0; half /= 2) {
    if (t < half) part[t] += part[t + half];
    __syncthreads();
  }
  if (t == 0) atomicAdd(total, part[0]);
}

int main(int count, char** arguments) {
  const Options options(count, arguments);
  const int n = options.is_small ? 700 : 1 << 25;
  const Operand<double> x(n, /*seed=*/1);
  const Operand<double> total(1, /*seed=*/2);
  return compare<reduction, reduction_by_hand>("reduction", options, blocks_for(n, block), block, n, x, total);
}
