// The product of two square matrices, through tiles in shared memory.
#include "compare.hpp"

constexpr int tile = 16;

__global__ void product(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = (blockIdx.y * tile) + y;
  const int column = (blockIdx.x * tile) + x;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    a_tile[y][x] = row < n && start + x < n ? a[(row * n) + start + x] : 0;
    b_tile[y][x] = start + y < n && column < n ? b[((start + y) * n) + column] : 0;
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[(row * n) + column] = sum;
}

/// C = A B   ⇒   dA += dC Bᵀ, dB += Aᵀ dC. A block keeps its tile of dC, and needs one pass over A and B for all three.
__global__ void product_by_hand(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n,
                                float* __restrict__ da, float* __restrict__ db, float* __restrict__ dc) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile + 1];  // its columns are read too, and must lie in different banks
  __shared__ float seeds[tile][tile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = (blockIdx.y * tile) + y;
  const int column = (blockIdx.x * tile) + x;
  const bool is_in_c = row < n && column < n;
  seeds[y][x] = is_in_c ? dc[(row * n) + column] : 0;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    const bool is_in_a = row < n && start + x < n;
    const bool is_in_b = start + y < n && column < n;
    const int in_a = (row * n) + start + x;
    const int in_b = ((start + y) * n) + column;
    a_tile[y][x] = is_in_a ? a[in_a] : 0;
    b_tile[y][x] = is_in_b ? b[in_b] : 0;
    __syncthreads();
    float for_a = 0;
    float for_b = 0;
    for (int k = 0; k < tile; ++k) {
      sum += a_tile[y][k] * b_tile[k][x];
      for_a += seeds[y][k] * b_tile[x][k];
      for_b += a_tile[k][y] * seeds[k][x];
    }
    if (is_in_a) atomicAdd(da + in_a, for_a);
    if (is_in_b) atomicAdd(db + in_b, for_b);
    __syncthreads();
  }
  if (!is_in_c) return;
  c[(row * n) + column] = sum;
  dc[(row * n) + column] = 0;
}

int main(int count, char** arguments) {
  const Options options(count, arguments);
  const int n = options.is_small ? 37 : 2048;
  const Operand<float> a(n * n, /*seed=*/1);
  const Operand<float> b(n * n, /*seed=*/2);
  const Operand<float> c(n * n, /*seed=*/3);
  const dim3 grid(blocks_for(n, tile), blocks_for(n, tile));
  return compare<product, product_by_hand>("product", options, grid, dim3(tile, tile), n, a, b, c);
}
