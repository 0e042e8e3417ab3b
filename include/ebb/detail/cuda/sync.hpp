// Implements barriers and shuffles, and their reverses, for generated device code.
//
// A thread that returns early from the plain kernel exits, and no barrier waits for it. In a gradient that thread still
// has a reverse sweep to run. So it takes part in each later barrier of the other threads, and then in as many barriers
// again in reverse.
#pragma once

#include <ebb/detail/cuda/thread.hpp>

namespace ebb::detail {
namespace cuda {

/// Returns the `value` of the lane `source`. `T` is float or double.
template <class T>
__device__ T from_lane(unsigned mask, T value, int source) {
  constexpr int last_lane = warp_size - 1;
  if constexpr (sizeof(T) == sizeof(float)) {
    return __nvvm_shfl_sync_idx_f32(mask, value, source, last_lane);
  } else {
    const auto bits = __builtin_bit_cast(std::uint64_t, value);
    const auto half = [&](int shift) {
      const int part = __nvvm_shfl_sync_idx_i32(mask, static_cast<int>(bits >> shift), source, last_lane);
      return std::uint64_t{static_cast<unsigned>(part)} << shift;
    };
    return __builtin_bit_cast(T, half(0) | half(32));
  }
}

/// Reverses a shuffle: returns the sum of the adjoints of all lanes whose source is this lane.
template <class T>
__device__ T from_readers(unsigned mask, T adjoint, int source) {
  const unsigned own = lane();
  const bool stays = static_cast<unsigned>(source) == own;
  unsigned readers = __ballot_sync(mask, !stays);
#pragma unroll
  for (unsigned bit = 1; bit < warp_size; bit *= 2) {
    const unsigned with_bit = __ballot_sync(mask, (source & bit) != 0);
    readers &= (own & bit) != 0 ? with_bit : ~with_bit;
  }
  T sum = stays ? adjoint : 0;
  for (; __any_sync(mask, readers != 0); readers &= readers - 1) {
    const T part = from_lane(mask, adjoint, readers != 0 ? __builtin_ctz(readers) : static_cast<int>(own));
    if (readers != 0) sum += part;
  }
  return sum;
}

/// Unlike __syncthreads, the next two barriers may synchronise with threads that wait at another line.
__device__ inline void meet() { __nvvm_barrier_sync(0); }

__device__ inline unsigned count_in_block(bool vote) {
  unsigned count = 0;
  asm volatile("{ .reg .pred vote; setp.ne.u32 vote, %1, 0; barrier.red.popc.u32 %0, 0, vote; }"
               : "=r"(count)
               : "r"(static_cast<unsigned>(vote))
               : "memory");
  return count;
}

/// Tells the warp's exited lanes whether a block barrier comes next, and returns the mask of the running lanes.
__device__ inline unsigned announce(unsigned sync_kinds, bool is_barrier) {
  if ((sync_kinds & of_warps) == 0) return all_lanes;
  const unsigned running = __ballot_sync(all_lanes, true);
  if ((sync_kinds & of_blocks) != 0) __ballot_sync(all_lanes, is_barrier);
  return running;
}

__device__ inline unsigned count_running(unsigned sync_kinds, bool vote) {
  announce(sync_kinds, true);
  return count_in_block(vote);
}

__device__ inline int start_of_group(int width) { return static_cast<int>(lane()) & ~(width - 1); }

}  // namespace cuda

namespace device_support {

// These functions return the lane that each kind of shuffle reads.
__device__ inline int source_of_shfl(int source, int width) {
  return cuda::start_of_group(width) | (source & (width - 1));
}

__device__ inline int source_of_shfl_up(unsigned distance, int width) {
  const int source = static_cast<int>(cuda::lane() - (distance % cuda::warp_size));
  return source >= cuda::start_of_group(width) ? source : static_cast<int>(cuda::lane());
}

__device__ inline int source_of_shfl_down(unsigned distance, int width) {
  const int source = static_cast<int>(cuda::lane() + (distance % cuda::warp_size));
  return source < cuda::start_of_group(width) + width ? source : static_cast<int>(cuda::lane());
}

__device__ inline int source_of_shfl_xor(unsigned bits, int width) {
  const int source = static_cast<int>(cuda::lane() ^ (bits % cuda::warp_size));
  return source < cuda::start_of_group(width) + width ? source : static_cast<int>(cuda::lane());
}

__device__ inline float shuffle_float(float x, int source, unsigned mask) { return cuda::from_lane(mask, x, source); }
__device__ inline double shuffle_double(double x, int source, unsigned mask) {
  return cuda::from_lane(mask, x, source);
}
__device__ inline float unshuffle_float(float x, int source, unsigned mask) {
  return cuda::from_readers(mask, x, source);
}
__device__ inline double unshuffle_double(double x, int source, unsigned mask) {
  return cuda::from_readers(mask, x, source);
}

__device__ inline void aligned_barrier() { __syncthreads(); }
__device__ inline void reverse_aligned(unsigned /*unused*/, Thread& /*thread*/) { __syncthreads(); }
__device__ inline void reverse_warp_barrier(unsigned mask, Thread& /*thread*/) { __syncwarp(mask); }

__device__ inline void reverse_barriers(unsigned count, Thread& /*thread*/) {
  for (; count > 0; --count) cuda::meet();
}

// The remaining functions replace the plain kernel's synchronisation points that a thread may exit before reaching.

__device__ inline unsigned running_lanes(unsigned sync_kinds, unsigned mask) {
  return mask == cuda::all_lanes ? cuda::announce(sync_kinds, false) : mask;
}

/// Waits at a block barrier, and returns how many threads are still running.
__device__ inline unsigned barrier(unsigned sync_kinds) { return cuda::count_running(sync_kinds, true); }

/// Counts the non-zero votes in the block. A `barrier` must follow, so that two successive counts are zero only once
/// all threads have exited.
__device__ inline unsigned count_votes(unsigned sync_kinds, unsigned vote) {
  return cuda::count_running(sync_kinds, vote != 0);
}

/// Is called by a thread that has exited. Waits until all others have, and returns how many barriers they passed
/// meanwhile.
__device__ inline unsigned outlast(unsigned sync_kinds) {
  const bool has_barriers = (sync_kinds & of_blocks) != 0;
  constexpr unsigned last_zeros = 2;
  unsigned rounds = 0;
  for (unsigned zeros = 0; zeros < last_zeros; ++rounds) {
    while ((sync_kinds & of_warps) != 0 && __ballot_sync(cuda::all_lanes, false) != 0)
      if (has_barriers && __ballot_sync(cuda::all_lanes, false) != 0) break;
    if (!has_barriers) return 0;
    zeros = cuda::count_in_block(false) == 0 ? zeros + 1 : 0;
  }
  return rounds - last_zeros;
}

}  // namespace device_support
}  // namespace ebb::detail
