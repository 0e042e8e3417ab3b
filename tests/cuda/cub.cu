// CUB's reductions and scans, which shuffle in inline PTX.
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "../support/kernels.hpp"

namespace {

constexpr int threads = 80;  // The last warp is not full.

template <class T>
__global__ void block_sum(const T* x, T* y, int n) {
  using Reduce = cub::BlockReduce<T, threads>;
  __shared__ typename Reduce::TempStorage room;
  const int first = static_cast<int>(blockIdx.x * threads);
  const int i = first + static_cast<int>(threadIdx.x);
  const T whole = Reduce(room).Sum(i < n ? x[i] * x[i] : 0);
  __syncthreads();
  const T valid = Reduce(room).Sum(i < n ? sin(x[i]) : 1, min(n - first, threads));
  if (threadIdx.x == 0) y[blockIdx.x] = whole * valid / (threads * threads);
}

template <class T, int Width>
__global__ void warp_sum(const T* x, T* y, int /*n*/) {
  using Reduce = cub::WarpReduce<T, Width>;
  __shared__ typename Reduce::TempStorage room[64 / Width];
  const unsigned warp = threadIdx.x / Width;
  const T sum = Reduce(room[warp]).Sum(x[threadIdx.x] * y[threadIdx.x]);
  if (threadIdx.x % Width == 0) y[threadIdx.x] = sum * sum / Width;
}

struct Larger {
  __device__ double operator()(double a, double b) const { return a > b ? a : b; }
};

// An operator of the user's goes through cub::ShuffleDown, and the sum of integers has assembly of its own.
__global__ void largest(const double* x, double* y, int n) {
  using Numbers = cub::BlockReduce<double, threads>;
  using Counts = cub::BlockReduce<long long, threads>;
  __shared__ Numbers::TempStorage for_numbers;
  __shared__ Counts::TempStorage for_counts;
  const double top = Numbers(for_numbers).Reduce(x[threadIdx.x], Larger(), n);
  const long long count = Counts(for_counts).Sum((1LL << 31) + threadIdx.x);
  if (threadIdx.x == 0) y[0] = top * top * static_cast<double>(count % 1000003) / 1e6;
}

// An exclusive scan also goes through cub::ShuffleUp, and its total through cub::ShuffleIndex.
__global__ void scan(const double* x, double* y, int /*n*/) {
  using Scan = cub::WarpScan<double, 16>;
  __shared__ Scan::TempStorage room[2];
  double before = 0;
  double total = 0;
  Scan(room[threadIdx.x / 16]).ExclusiveSum(x[threadIdx.x] * x[threadIdx.x], before, total);
  y[threadIdx.x] = before / total;
}

// Finite differences would agree with a plain kernel that the emulator got wrong.
void known_values() {
  const check::OnDevice x(std::vector<double>(64, 2));
  const check::OnDevice y(std::vector<double>(64, 0.25));
  warp_sum<double, 8><<<1, 64>>>(x, y, 64);
  check::that(y.fetch()[56] == 2, "a sum over eight lanes");
}

constexpr auto in_eights = warp_sum<double, 8>;
constexpr auto in_warps = warp_sum<float, 32>;

}  // namespace

int main() {
  check::needs_gpu();
  known_values();
  CHECK_KERNEL(block_sum<double>, {2, threads}, 117);
  CHECK_KERNEL_IN_FLOAT(block_sum<float>, {2, threads}, 117);
  CHECK_KERNEL(in_eights, {1, 64}, 64);
  CHECK_KERNEL_IN_FLOAT(in_warps, {1, 64}, 64);
  CHECK_KERNEL(largest, {1, threads}, 70, threads);
  CHECK_KERNEL(scan, {1, 32}, 32);
  return check::failures;
}
