// also: launch kernels by name
#include <ebb/cuda.hpp>

__constant__ double coefficient;

__global__ void square(double* x) { x[0] *= x[0]; }

void by_address(double* x) {
  void* arguments[] = {static_cast<void*>(&x)};
  cudaLaunchKernel(reinterpret_cast<void*>(square), 1, 1, arguments);  // error: no derivative for this CUDA function
}

void to_symbol(double* x) {
  cudaMemcpyToSymbol(coefficient, x, sizeof *x);  // error: no derivative for this CUDA function
}

void requests(double* x) {
  ebb::gradient(by_address)(x, x + 1);
  ebb::gradient(to_symbol)(x, x + 1);
}
