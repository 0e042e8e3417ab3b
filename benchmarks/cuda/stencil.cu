// One step of nonlinear diffusion on a square, with five points. The boundary is left alone.
#include "compare.hpp"

constexpr double rate = 0.2;

__device__ double flux(double difference) { return difference / (1 + (difference * difference)); }

__global__ void stencil(const double* u, double* next, int n) {
  const int x = (blockIdx.x * blockDim.x) + threadIdx.x;
  const int y = (blockIdx.y * blockDim.y) + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const int i = (y * n) + x;
  const double centre = u[i];
  next[i] =
      centre +
      (rate * (flux(u[i - 1] - centre) + flux(u[i + 1] - centre) + flux(u[i - n] - centre) + flux(u[i + n] - centre)));
}

/// It scatters. To gather, it would have to read seeds that other blocks are clearing.
__global__ void stencil_by_hand(const double* __restrict__ u, double* __restrict__ next, int n, double* __restrict__ du,
                                double* __restrict__ dnext) {
  const int x = (blockIdx.x * blockDim.x) + threadIdx.x;
  const int y = (blockIdx.y * blockDim.y) + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  const int i = (y * n) + x;
  const double centre = u[i];
  const double seed = dnext[i];
  dnext[i] = 0;
  const int neighbours[] = {i - 1, i + 1, i - n, i + n};
  double inflow = 0;
  double dcentre = seed;
#pragma unroll
  for (const int j : neighbours) {
    // flux = d w, with w = 1 / (1 + d^2)   ⇒   flux' = w (2 w - 1)
    const double difference = u[j] - centre;
    const double weight = 1 / (1 + (difference * difference));
    inflow += difference * weight;
    const double ddifference = seed * rate * weight * ((2 * weight) - 1);
    atomicAdd(du + j, ddifference);
    dcentre -= ddifference;
  }
  atomicAdd(du + i, dcentre);
  next[i] = centre + (rate * inflow);
}

int main(int count, char** arguments) {
  const Options options(count, arguments);
  const int n = options.is_small ? 37 : 4096;
  const Operand<double> u(n * n, /*seed=*/1);
  const Operand<double> next(n * n, /*seed=*/2);
  const dim3 block(32, 8);
  const dim3 grid(blocks_for(n, block.x), blocks_for(n, block.y));
  return compare<stencil, stencil_by_hand>("stencil", options, grid, block, n, u, next);
}
