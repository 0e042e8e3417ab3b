// Correct kernels give the right numbers, and no report.
#include "../../../support/expect.hpp"
#include "managed.hpp"

constexpr unsigned all_lanes = ~0U;

template <class T>
__global__ void tree_sum(const T* x, int count, T* total) {
  extern __shared__ double room[];
  T* part = reinterpret_cast<T*>(room);
  const unsigned t = threadIdx.x;
  const int i = (blockIdx.x * blockDim.x) + t;
  part[t] = i < count ? __ldg(x + i) : 0;
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t >= half) return;
    part[t] += part[t + half];
  }
  atomicAdd(total, part[0]);
}

template <class T>
void test_tree_sum(int threads) {
  constexpr int count = 3000;
  T* total = zeros<T>(1);
  tree_sum<<<(count + threads - 1) / threads, threads, threads * sizeof(T)>>>(counting<T>(count), count, total);
  check::that(finished() && *total == T{count} * (count - 1) / 2, "a tree with early returns sums");
}

__global__ void number_threads(int* ranks) {
  const unsigned block = blockIdx.x + (gridDim.x * (blockIdx.y + (gridDim.y * blockIdx.z)));
  const unsigned thread = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
  const unsigned rank = (block * blockDim.x * blockDim.y * blockDim.z) + thread;
  ranks[rank] = __nvvm_read_ptx_sreg_laneid() == thread % warpSize ? static_cast<int>(rank) : -1;
}

void test_coordinates() {
  constexpr int count = 24 * 105;
  int* ranks = zeros<int>(count);
  number_threads<<<dim3(2, 3, 4), dim3(5, 7, 3)>>>(ranks);
  check::that(finished(), "the launch");
  for (int i = 0; i < count; ++i) check::near(ranks[i], i, "a thread's rank");
}

struct Shuffled {
  double broadcast, up, down, across;
  unsigned ballot, peers, same, sum;
  int any, all, is_same, least;
};

__global__ void shuffle(Shuffled* results) {
  const int t = threadIdx.x;
  const double x = t + 0.1;
  Shuffled& own = results[t];
  own.broadcast = __shfl_sync(all_lanes, x, 3, 8);
  own.up = __shfl_up_sync(all_lanes, x, 3, 8);
  own.down = __shfl_down_sync(all_lanes, x, 3, 8);
  own.across = __shfl_xor_sync(all_lanes, x, 5);
  own.ballot = __ballot_sync(all_lanes, t % 4 == 0);
  own.peers = __match_any_sync(all_lanes, floor(x / 4));
  own.same = __match_all_sync(all_lanes, t / 36, &own.is_same);
  own.any = __any_sync(all_lanes, t == 35);
  own.all = __all_sync(all_lanes, t != 35);
  own.sum = __reduce_add_sync(all_lanes, t);
  own.least = __reduce_min_sync(all_lanes, 5 - t);
}

void test_shuffles() {
  constexpr int count = 40;  // the second warp is partial
  auto* results = zeros<Shuffled>(count);
  shuffle<<<1, count>>>(results);
  check::that(finished(), "the launch");
  for (int t = 0; t < count; ++t) {
    const Shuffled& got = results[t];
    const bool is_first = t < 32;
    check::near(got.broadcast, t - (t % 8) + 3.1, "shfl");
    check::near(got.up, (t % 8 < 3 ? t : t - 3) + 0.1, "shfl_up");
    check::near(got.down, (t % 8 > 4 ? t : t + 3) + 0.1, "shfl_down");
    check::near(got.across, (t ^ 5) + 0.1, "shfl_xor");
    check::near(got.ballot, is_first ? 0x11111111 : 0x11, "ballot");
    check::near(got.peers, 0xfU << (t % 32 / 4 * 4), "match_any");
    check::that(got.same == (is_first ? all_lanes : 0) && got.is_same == is_first, "match_all");
    check::that(got.any == !is_first && got.all == is_first, "votes");
    check::that(got.sum == (is_first ? 496 : 284) && got.least == (is_first ? -26 : -34), "reductions");
  }
}

__device__ unsigned count_unaligned(bool vote) {
  unsigned count = 0;
  asm volatile("{ .reg .pred vote; setp.ne.u32 vote, %1, 0; barrier.red.popc.u32 %0, 0, vote; }"
               : "=r"(count)
               : "r"(static_cast<unsigned>(vote))
               : "memory");
  return count;
}

__global__ void count_votes(int* results) {
  __shared__ int slots[64];
  const int t = threadIdx.x;
  if (t >= 64) return;
  int* own = results + (5 * t);
  own[0] = __syncthreads_count(t % 2);
  own[1] = __syncthreads_and(t < 64) + (2 * __syncthreads_and(t < 63));
  own[2] = __syncthreads_or(t == 9) + (2 * __syncthreads_or(t == 64));
  if (t % 2 == 0) {
    slots[t] = -t;
    __nvvm_barrier_sync(0);
    own[3] = count_unaligned(true);
  } else {
    __nvvm_barrier_sync(0);
    own[4] = slots[t - 1];
    own[3] = count_unaligned(t == 1);
  }
}

void test_barriers() {
  int* results = zeros<int>(5 * 64);
  count_votes<<<1, 100>>>(results);
  check::that(finished(), "the launch");
  for (int t = 0; t < 64; ++t) {
    const int* got = results + (5 * t);
    check::that(got[0] == 32 && got[1] == 1 && got[2] == 1, "barriers reduce over the threads that are left");
    check::that(got[3] == 33 && got[4] == (t % 2 == 0 ? 0 : 1 - t), "unaligned barriers meet across branches");
  }
}

/// A value passes from lane 0 to lane 2 through two warp barriers, neither of which has both.
__global__ void relay(int* results) {
  __shared__ int message;
  __shared__ int agreed;
  __shared__ char letters[3];
  const int t = threadIdx.x;
  letters[t] = static_cast<char>(t);
  agreed = 7;
  if (t == 0) message = 5;
  if (t < 2) __syncwarp(0b011);
  if (t > 0) __syncwarp(0b110);
  results[t] = t == 2 ? message + agreed + letters[0] + letters[1] : agreed;
}

__global__ void take_turns(int* turn, int* highest, unsigned* ring) {
  const int t = threadIdx.x;
  while (atomicCAS(turn, t, t + 1) != t) __nanosleep(1);
  atomicMax_block(highest, t);
  atomicInc(ring, 9);
}

void test_ordering() {
  int* results = zeros<int>(3);
  relay<<<1, 3>>>(results);
  check::that(finished() && results[0] == 7 && results[2] == 13, "warp barriers order accesses");
  int* state = zeros<int>(2);
  auto* ring = zeros<unsigned>(1);
  take_turns<<<1, 64>>>(state, state + 1, ring);
  check::that(finished() && state[0] == 64 && state[1] == 63 && *ring == 4, "threads that spin make progress");
}

struct Line {
  char tag;
  double slope;
  float offsets[3];
};

__constant__ float weights[2];
__device__ int launches = 10;

__host__ __device__ __noinline__ double apply(Line line, int i) {
  return line.tag + (line.slope * i) + line.offsets[i];
}

__global__ void use_parameters(bool is_doubled, Line line, short shift, const Line* in_memory, double* y) {
  __shared__ double on_chip;
  const int t = threadIdx.x;
  line.slope += t;
  const bool knows_spaces = __isShared(&on_chip) && __isGlobal(y) && __isLocal(&t) && __isConstant(weights) &&
                            !__isShared(y) && !__isLocal(y) && !__isGlobal(&on_chip);
  if (knows_spaces) y[t] = (apply(line, t) * (is_doubled ? 2 : 1)) + shift + weights[1] + apply(*in_memory, 0);
  atomicAdd(&launches, 1);
}

void test_parameters() {
  const Line line{1, 0.5, {2, 3, 4}};
  Line* on_device = nullptr;
  cudaMalloc(&on_device, sizeof line);
  cudaMemcpy(on_device, &line, sizeof line, cudaMemcpyHostToDevice);
  const float weight = 100;
  cudaMemcpyToSymbol(weights, &weight, sizeof weight, sizeof weight);
  auto* y = zeros<double>(3);
  use_parameters<<<1, 3>>>(true, line, -7, on_device, y);
  int count = 0;
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  check::that(finished() && count == 13, "a __device__ variable keeps its value");
  for (int t = 0; t < 3; ++t) check::near(y[t], (2 * (apply(line, t) + (t * t))) + 96, "each thread has its own copy");
}

int main() {
  test_tree_sum<float>(64);
  test_tree_sum<double>(1024);
  test_coordinates();
  test_shuffles();
  test_barriers();
  test_ordering();
  test_parameters();
  return check::failures;
}
