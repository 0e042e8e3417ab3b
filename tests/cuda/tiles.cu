// Kernels that read tiles of shared memory in inner loops. Their reverse sweeps refill the tiles, and gather the sums.

#include "../support/kernels.hpp"

namespace {

using check::OnDevice;
using Vector = std::vector<double>;

constexpr int side = 8;

__device__ int rank() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

__global__ void product(const double* x, double* y, int n) {
  __shared__ double a[side][side];
  __shared__ double b[side][side];
  const int i = static_cast<int>(threadIdx.y);
  const int j = static_cast<int>(threadIdx.x);
  const int row = static_cast<int>(blockIdx.y * side) + i;
  const int column = static_cast<int>(blockIdx.x * side) + j;
  double sum = 0;
  for (int start = 0; start < n; start += side) {
    a[i][j] = row < n && start + j < n ? x[(row * n) + start + j] : 0;
    b[i][j] = start + i < n && column < n ? 2 * x[((start + i) * n) + column] : 0;
    __syncthreads();
    for (int k = 0; k < side; ++k) sum += a[i][k] * b[k][j];
    __syncthreads();
  }
  if (row < n && column < n) y[(row * n) + column] = sum;
}

/// The barrier comes first, the last tile is short, the tile is dynamic, and a decision on numbers needs the tape.
__global__ void pairs_within_reach(const double* x, double* y, int n) {
  extern __shared__ double others[];
  const int width = static_cast<int>(blockDim.x);
  const double own = rank() < n ? x[rank()] : 0;
  double sum = 0;
  for (int start = 0; start < n; start += width) {
    __syncthreads();
    const int source = start + static_cast<int>(threadIdx.x);
    others[threadIdx.x] = source < n ? x[source] : 0;
    __syncthreads();
    if (rank() >= n) continue;
    for (int k = 0; k < min(width, n - start); ++k) {
      const double distance = others[k] - own;
      if (start + k != rank() && distance < 0.5) sum += exp(distance * own);
    }
  }
  if (rank() < n) y[rank()] = sum;
}

/// The block is larger than the table, and each thread reads a different part of it.
__global__ void table(const double* x, double* y, int /*n*/) {
  __shared__ double weights[6];
  const unsigned t = threadIdx.x + (blockDim.x * threadIdx.y);
  if (t < 6) weights[t] = x[t];
  __syncthreads();
  double sum = 0;
#pragma nounroll
  for (unsigned k = 0; k < t % 7; ++k) sum += sin(weights[k] * x[t] * (threadIdx.y + 1));
  y[t] = sum;
}

/// The tile is larger than the block, and a later iteration reads what an earlier one left in it.
__global__ void stale_entries(const double* x, double* y, int n) {
  __shared__ double tile[2 * side];
  const int t = static_cast<int>(threadIdx.x);
  tile[t] = tile[side + t] = 1;
  double sum = 0;
  for (int start = 0; start < n; start += side) {
    __syncthreads();
    tile[(start % (2 * side)) + t] = x[start + t];
    __syncthreads();
    for (int k = 0; k < 2 * side; ++k) sum += cos(tile[k] * x[t]);
  }
  y[t] = sum;
}

/// Each step overwrites the array that filled the tile, and each thread's adjoint changes from term to term.
__global__ void in_place(const double* /*x*/, double* y, int n) {
  __shared__ double tile[side];
  for (int step = 0; step < n / side; ++step) {
    tile[threadIdx.x] = threadIdx.x < side - 1 ? y[threadIdx.x] : 2;
    __syncthreads();
    double value = 0.5;
    for (int k = 0; k < side; ++k) value = sin(value * tile[k]);
    y[threadIdx.x] += value;
    __syncthreads();
  }
}

/// Each table is shared by a different group of the block's threads.
__global__ void three_axes(const double* x, double* y, int /*n*/) {
  __shared__ double by_x[4][3];
  __shared__ double by_y[3][3];
  __shared__ double by_z[2][3];
  const unsigned t = threadIdx.x + (4 * (threadIdx.y + (3 * threadIdx.z)));
  if (t < 12) by_x[t / 3][t % 3] = x[t];
  if (t < 9) by_y[t / 3][t % 3] = x[t + 3];
  if (t < 6) by_z[t / 3][t % 3] = x[t + 7];
  __syncthreads();
  double sum = 0;
#pragma nounroll
  for (int k = 0; k < 3; ++k) sum += sin((by_x[threadIdx.x][k] * by_y[threadIdx.y][k]) + (by_z[threadIdx.z][k] * t));
  y[t] = sum;
}

/// A thread writes an entry of its own after the barrier, so the reverse sweep restores it before a gather could run.
__global__ void late_store(const double* x, double* y, int n) {
  __shared__ double tile[2 * side];
  const unsigned t = threadIdx.x;
  double sum = 0;
  for (int start = 0; start < n; start += side) {
    tile[t] = x[start + t];
    __syncthreads();
    tile[side + t] = x[t] + (sum / side);
    for (int k = 0; k < side; ++k) sum += sin(tile[k] * tile[side + (k == 0 ? t : t % side)]);
    __syncthreads();
  }
  y[t] = sum;
}

/// Each thread overwrites an entry that another has cleared.
__global__ void cleared_first(const double* x, double* y, int n) {
  __shared__ double tile[side];
  double sum = 0;
  for (int start = 0; start < n; start += side) {
    tile[threadIdx.x] = 0;
    __syncthreads();
    tile[side - 1 - threadIdx.x] = x[start + threadIdx.x];
    __syncthreads();
    for (const double other : tile) sum += sin(other * x[threadIdx.x]);
    __syncthreads();
  }
  y[threadIdx.x] = sum;
}

/// At distance zero the partial is infinite, and its adjoint is zero.
__global__ void distances(const double* x, double* y, int n) {
  __shared__ double tile[side];
  const double own = x[threadIdx.x];
  double sum = 0;
  for (int start = 0; start < n; start += side) {
    tile[threadIdx.x] = x[start + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < side; ++k) sum += sqrt(fabs(tile[k] - own) + own) * tile[k];
    __syncthreads();
  }
  y[threadIdx.x] = sum;
}

void zero_seed_hides_infinite_partial() {
  const OnDevice x{0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 4.0};
  const OnDevice y(Vector(side, 0));
  const OnDevice dx(Vector(side, 0));
  const OnDevice dy{0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0};
  ebb::gradient(distances).launch({1, side}, x, y, side, dx, dy, nullptr);
  Vector expected(side, std::sqrt(8.0));
  expected.back() = 3;
  check::all_near(dx.fetch(), expected, "a zero seed", 1e-14);
}

void tape_holds_only_the_tiles() {
  constexpr int n = 8 * side;
  constexpr std::size_t size = std::size_t{n} * n;
  const OnDevice x(Vector(size, 1));
  const OnDevice y(Vector(size, 0));
  const OnDevice dx(Vector(size, 0));
  const OnDevice dy(Vector(size, 0));
  const auto context = ebb::split(product).primal.launch({1, dim3(side, side)}, x, y, n, dx, dy, nullptr);
  const std::size_t numbers = context.bytes() / sizeof(double) / side / side;
  check::that(numbers < 4 * n / side, "a thread's tape holds two numbers for each step, and not for each term");
}

/// The tile and its shadow fill the shared memory, and leave no room for the records of a gather.
void no_room_for_records() {
  int most = 0;
  check::succeeds(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  const OnDevice x{1.0, 1.25};
  const OnDevice y(Vector(2));
  const OnDevice dx(Vector(2));
  const OnDevice dy{1.0, 0.0};
  ebb::gradient(pairs_within_reach).launch({1, 2, most / 2}, x, y, 2, dx, dy, nullptr);
  check::all_near(dx.fetch(), {-0.75 * std::exp(0.25), std::exp(0.25)}, "full shared memory", 1e-14);
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_KERNEL(product, {dim3(3, 3), dim3(side, side)}, 19, 19 * 19);
  CHECK_KERNEL(pairs_within_reach, {2, 40, 40 * sizeof(double)}, 70);
  CHECK_KERNEL(table, {1, dim3(9, 5)}, 45);
  CHECK_KERNEL(table, {1, dim3(3, 2)}, 6);
  CHECK_KERNEL(stale_entries, {1, side}, 5 * side);
  CHECK_KERNEL(in_place, {1, side}, 3 * side);
  CHECK_KERNEL(three_axes, {1, dim3(4, 3, 2)}, 24);
  CHECK_KERNEL(late_store, {1, side}, 3 * side);
  CHECK_KERNEL(cleared_first, {1, side}, 3 * side);
  CHECK_KERNEL(distances, {1, side}, 3 * side);
  zero_seed_hides_infinite_partial();
  tape_holds_only_the_tiles();
  no_room_for_records();
  return check::failures;
}
