// Kernels with shared memory, barriers and shuffles.

#include "../support/kernels.hpp"

namespace {

constexpr unsigned all = ~0U;

__device__ int rank() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

template <class T>
__global__ void tree_sum(const T* x, T* y, int n) {
  extern __shared__ double room[];
  T* partial = reinterpret_cast<T*>(room);
  partial[threadIdx.x] = rank() < n ? x[rank()] * x[rank()] : 0;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = sqrt(partial[0]);
}

__global__ void halo(const double* x, double* y, int n) {
  __shared__ double tile[34];
  const int t = static_cast<int>(threadIdx.x);
  tile[t + 1] = x[rank()];
  if (t < 2) tile[t] = x[(rank() + n - 1) % n];  // the second stores the same value again
  if (t == 31) tile[33] = x[(rank() + 1) % n];
  __syncthreads();
  y[rank()] = tile[t] * tile[t + 1] * tile[t + 2];
}

__global__ void product(const double* x, double* y, int n) {
  constexpr int side = 8;
  __shared__ double a[side][side];
  __shared__ double b[side][side + 1];
  const unsigned row = (blockIdx.y * side) + threadIdx.y;
  const unsigned column = (blockIdx.x * side) + threadIdx.x;
  double sum = 0;
  for (int start = 0; start < n; start += side) {
    a[threadIdx.y][threadIdx.x] = x[(row * n) + start + threadIdx.x];
    b[threadIdx.y][threadIdx.x] = x[((start + threadIdx.y) * n) + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < side; ++k) sum += a[threadIdx.y][k] * b[k][threadIdx.x];
    __syncthreads();
  }
  y[(row * n) + column] = sum;
}

__global__ void two_buffers(const double* x, double* y, int n) {
  __shared__ double first[40];
  __shared__ double second[40];
  double* now = first;
  double* next = second;
  const unsigned t = threadIdx.x;
  now[t] = x[rank()];
  for (int step = 0; step < n / 8; ++step) {
    __syncthreads();
    next[t] = sin(now[(t + 1) % 40] + now[t] * x[0]);
    double* const old = now;
    now = next;
    next = old;
  }
  y[rank()] = now[t];
}

__global__ void scan_in_place(const double* x, double* y, int /*n*/) {
  __shared__ double s[64];
  const unsigned t = threadIdx.x;
  s[t] = x[rank()] + 0.25;
  for (unsigned distance = 1; distance < blockDim.x; distance *= 2) {
    __syncthreads();
    const double before = t >= distance ? s[t - distance] : 1;
    __syncthreads();
    s[t] *= before;
  }
  y[rank()] = s[t];
}

__global__ void through_global(double* x, double* y, int /*n*/) {
  x[rank()] = x[rank()] * y[rank()];
  __syncthreads();
  y[rank()] = sin(x[rank() ^ 1]);
}

__global__ void early_return(const double* x, double* y, int n) {
  __shared__ double s[48];
  if (rank() >= n) return;
  const int t = static_cast<int>(threadIdx.x);
  s[t] = x[rank()] * x[rank()];
  for (int round = 0; round < 3; ++round) {
    __syncthreads();
    const double first = s[0];
    __syncthreads();
    if (t % 4 == round + 1) {
      y[rank()] = first * s[t];
      return;
    }
    s[t] = sin(s[t] * first);
  }
  y[rank()] = s[t];
}

__global__ void until_all_converged(const double* x, double* y, int n) {
  __shared__ double s[40];
  if (rank() >= n) return;
  double value = x[rank()];
  for (bool moves = true; __syncthreads_or(moves);) {
    s[threadIdx.x] = value;
    __syncthreads();
    const double next = 0.25 * cos(s[threadIdx.x / 2]) + x[rank()];
    moves = fabs(next - value) > 1e-13;
    value = next;
  }
  y[rank()] = value * __syncthreads_count(threadIdx.x % 2) * (1 + __syncthreads_and(n > 0));
}

__global__ void length_from_shared(const double* x, double* y, int /*n*/) {
  __shared__ int length;
  __shared__ double scale;
  if (threadIdx.x == 0) {
    length = static_cast<int>(x[blockIdx.x] * 9);
    scale = x[1] * x[2];
  }
  __syncthreads();
  double value = x[rank()];
  for (int k = 0; k < length; ++k) value = cos(value * scale);
  y[rank()] = value;
}

__global__ void histogram(const double* x, double* y, int /*n*/) {
  __shared__ double bins[4];
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[rank() % 4], x[rank()] * x[rank()]);
  __syncthreads();
  if (threadIdx.x < 4) atomicAdd(&y[threadIdx.x], sqrt(bins[threadIdx.x]));
}

template <class T>
__global__ void shuffles(const T* x, T* y, int n) {
  T v = x[rank()];
  v *= __shfl_xor_sync(all, v, 5);
  v += sin(__shfl_up_sync(all, v, 3, 8)) * __shfl_down_sync(all, v, 2, 16);
  y[rank()] = v * __shfl_sync(all, v, (rank() * rank()) % n);
}

__device__ double warp_sum(double v) {
  for (int distance = 16; distance > 0; distance /= 2) v += __shfl_down_sync(all, v, distance);
  return v;
}

__device__ double block_sum(double v) {
  __shared__ double of_warps[32];
  v = warp_sum(v);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x < 32) v = warp_sum(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0);
  __syncthreads();
  return v;
}

__global__ void two_sums(const double* x, double* y, int /*n*/) {
  const double first = block_sum(x[rank()]);
  const double second = block_sum(x[rank()] * x[rank()]);
  if (threadIdx.x == 0) atomicAdd(y, first / second);
}

__global__ void masked_shuffles(const double* x, double* y, int n) {
  const unsigned present = __ballot_sync(all, rank() < n);
  if (rank() >= n) return;
  const double v = x[rank()] * __shfl_sync(present, x[rank()], 1);
  y[rank()] = v * __shfl_sync(all, v, 0);
}

__global__ void last_warp(const double* x, double* y, int /*n*/) {
  __shared__ double s[64];
  const unsigned t = threadIdx.x;
  s[t] = x[rank()] + 0.25;
  __syncthreads();
  if (t >= 32) return;
  volatile double* v = s;
  for (unsigned half = 32; half > 0; half /= 2) {
    if (t < half) v[t] = v[t] * v[t + half];
    __syncwarp();
  }
  if (t == 0) y[blockIdx.x] = v[0];
}

// Cooperative groups use this kind of barrier, at which threads may stand at different lines.
__global__ void unaligned(const double* x, double* y, int /*n*/) {
  __shared__ double s[64];
  if (threadIdx.x < 32) {
    s[threadIdx.x] = x[rank()] * x[rank()];
    __barrier_sync(0);
    y[rank()] = s[63 - threadIdx.x];
  } else {
    s[threadIdx.x] = sin(x[rank()]);
    __barrier_sync(0);
    y[rank()] = s[63 - threadIdx.x] * s[threadIdx.x];
  }
}

// The shadow of the first array has no room beside it.
__global__ void large_tiles(const double* x, double* y, int n) {
  __shared__ double large[4000];
  extern __shared__ double small[];
  const std::size_t t = threadIdx.x;
  large[t * 100] = small[t] = x[rank()] * x[0];
  __syncthreads();
  y[rank()] = large[((t + 1) % n) * 100] * small[(t + 2) % n];
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_KERNEL(tree_sum<double>, {3, 64, 64 * sizeof(double)}, 150);
  CHECK_KERNEL_IN_FLOAT(tree_sum<float>, {2, 2, 2 * sizeof(float)}, 4);
  CHECK_KERNEL(halo, {3, 32}, 96);
  CHECK_KERNEL(product, {dim3(2, 2), dim3(8, 8)}, 16, 256);
  CHECK_KERNEL(two_buffers, {2, 40}, 80);
  CHECK_KERNEL(scan_in_place, {2, 40}, 80);
  CHECK_KERNEL(through_global, {2, 40}, 80);
  CHECK_KERNEL(early_return, {2, 48}, 70);
  CHECK_KERNEL(until_all_converged, {2, 40}, 70);
  CHECK_KERNEL(length_from_shared, {3, 20}, 60);
  CHECK_KERNEL(histogram, {2, 40}, 80);
  CHECK_KERNEL(shuffles<double>, {2, 64}, 128);
  CHECK_KERNEL_IN_FLOAT(shuffles<float>, {2, 32}, 64);
  CHECK_KERNEL(two_sums, {2, 96}, 192);
  CHECK_KERNEL(masked_shuffles, {2, 64}, 100);
  CHECK_KERNEL(last_warp, {2, 64}, 128);
  CHECK_KERNEL(unaligned, {2, 64}, 128);
  CHECK_KERNEL(large_tiles, {2, 40, 40 * sizeof(double)}, 40, 80);
  return check::failures;
}
