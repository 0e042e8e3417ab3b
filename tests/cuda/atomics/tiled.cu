// atomics.sh checks what --explain says of this kernel's gradient.
#include <ebb/cuda.hpp>

__global__ void tiled(const float* x, float* y, int n) {
  __shared__ float tile[32];
  const float own = y[threadIdx.x];
  float sum = 0;
  for (int start = 0; start < n; start += 32) {
    const int source = start + static_cast<int>(threadIdx.x);
    tile[threadIdx.x] = source < n ? x[source] : 0;
    __syncthreads();
    for (const float other : tile) sum += expf(other * own);
    __syncthreads();
  }
  y[threadIdx.x] = sum;
}

void request(float* x) { ebb::gradient(tiled).launch({1, 1}, x, x, 1, x, x, nullptr); }
