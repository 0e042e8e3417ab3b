// atomics.sh counts the atomic instructions of these kernels' gradients.
#include <ebb/cuda.hpp>

__device__ int rank() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

__global__ void own(const float* x, float* y, int n) {  // atomics: 0
  if (rank() < n) y[rank()] = x[rank()] * x[rank()];
}

__global__ void strided(const float* x, float* y, int n) {  // atomics: 0
  for (int i = rank(); i < n; i += static_cast<int>(gridDim.x * blockDim.x)) y[i] = x[i] * x[i];
}

__global__ void image(const float* x, float* y, int n) {  // atomics: 0
  const int row = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  if (row < n && rank() > 0 && rank() < n - 1) y[(row * n) + rank()] = expf(x[(row * n) + rank()]);
}

__global__ void triples(const float* x, float* y, int /*n*/) {  // atomics: 0
  const int at = 3 * rank();
  y[rank()] = x[at] * x[at + 1] * x[at + 2];
}

__global__ void rows(const float* x, float* y, int n) {  // atomics: 0
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += sinf(x[(rank() * n) + k]);
  y[rank()] = sum;
}

__global__ void tree(const float* x, float* y, int /*n*/) {  // atomics: 0
  extern __shared__ float s[];
  s[threadIdx.x] = x[rank()];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) s[threadIdx.x] += s[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = s[0];
}

// One for each block, however many times its threads read the number.
__global__ void all_read(const float* x, float* y, int n) {  // atomics: 1
  for (int i = rank(); i < n; i += static_cast<int>(gridDim.x * blockDim.x)) y[i] *= x[0];
}

__global__ void neighbours(const float* x, float* y, int /*n*/) {  // atomics: 2
  y[rank()] = x[rank()] * x[rank() + 1];
}

template <auto... Kernel>
void launch_all(float* x) {
  (ebb::gradient(Kernel).launch({1, 1}, x, x, 1, x, x, nullptr), ...);
}

void requests(float* x) { launch_all<own, strided, image, triples, rows, tree, all_read, neighbours>(x); }
