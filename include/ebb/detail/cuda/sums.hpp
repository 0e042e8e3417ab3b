// The functions with which generated device code updates an adjoint that other threads may update too.
#pragma once

#include <ebb/detail/cuda/sync.hpp>

namespace ebb::detail {
namespace cuda {

template <class T>
__device__ void add_atomically(T* adjoint, T amount) {
  __scoped_atomic_fetch_add(adjoint, amount, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

/// Returns an adjoint and zeroes it. Where several threads stored the same value, only one of them gets the adjoint.
template <class T>
__device__ T take_atomically(T* adjoint) {
  using Bits = std::conditional_t<sizeof(T) == sizeof(float), std::uint32_t, std::uint64_t>;
  using Aliasing [[gnu::may_alias]] = Bits;
  return __builtin_bit_cast(
      T, __scoped_atomic_exchange_n(reinterpret_cast<Aliasing*>(adjoint), 0, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE));
}

// These two functions also accept an address on the thread's own stack, where atomics are not allowed.

template <class T>
__device__ void add_anywhere(T* adjoint, T amount) {
  if (!__nvvm_isspacep_local(adjoint)) return add_atomically(adjoint, amount);
  *adjoint += amount;
}

template <class T>
__device__ T take_anywhere(T* adjoint) {
  if (!__nvvm_isspacep_local(adjoint)) return take_atomically(adjoint);
  const T amount = *adjoint;
  *adjoint = 0;
  return amount;
}

/// Sums `amount` over each group of `width` lanes, into the group's first lane. Only the first `existing` lanes count.
template <class T>
__device__ T sum_of_lanes(T amount, unsigned width, unsigned existing = warp_size) {
#pragma unroll
  for (unsigned distance = warp_size / 2; distance > 0; distance /= 2) {
    if (distance >= width) continue;
    const unsigned source = lane() + distance;
    const T part = from_lane(all_lanes, amount, static_cast<int>(source < existing ? source : lane()));
    if (source < existing) amount += part;
  }
  return amount;
}

/// Adds to an adjoint. If the whole warp is active, and equally sized groups of neighbouring lanes share an address,
/// each group makes only one atomic addition.
template <class T>
__device__ void add_by_warp(T* adjoint, T amount) {
  if (__activemask() == all_lanes) {
    const unsigned peers = __nvvm_match_any_sync_i64(all_lanes, reinterpret_cast<std::intptr_t>(adjoint));
    const unsigned width =
        __builtin_popcount(__nvvm_shfl_sync_idx_i32(all_lanes, static_cast<int>(peers), 0, warp_size - 1));
    const unsigned first = start_of_group(static_cast<int>(width));
    const bool is_regular = (width & (width - 1)) == 0 && peers == (all_lanes >> (warp_size - width)) << first;
    if (__all_sync(all_lanes, is_regular)) {
      amount = sum_of_lanes(amount, width);
      if (lane() != first) return;
    }
  }
  add_atomically(adjoint, amount);
}

/// Adds to an adjoint with one atomic addition for the block. Every thread of the block must call this with the same
/// address, which may be invalid if no thread read it. `of_warps` is shared memory with room for each warp's sum.
template <class T>
__device__ void add_by_block(T* adjoint, T amount, T* of_warps) {
  const unsigned warp = thread_rank() / warp_size;
  const unsigned from_here = block_size() - (warp * warp_size);
  amount = sum_of_lanes(amount, warp_size, from_here < warp_size ? from_here : warp_size);
  meet();  // Wait until the previous call's sums have been read.
  if (lane() == 0) of_warps[warp] = amount;
  meet();
  if (warp != 0) return;
  const unsigned warps = round_up(block_size(), warp_size) / warp_size;
  amount = sum_of_lanes(lane() < warps ? of_warps[lane()] : 0, warp_size, warps);
  if (lane() == 0 && amount != 0) add_atomically(adjoint, amount);
}

/// Calls `use(run, offset)` for each value of a raw copy, in ascending or descending order of address.
template <class Use>
__device__ void for_each_value(const CopyPattern& pattern, std::int64_t bytes, bool ascending, const Use& use) {
  const auto count_to = [&](std::int64_t count, const auto& visit) {
    for (std::int64_t i = 0; i < count; ++i) visit(ascending ? i : count - 1 - i);
  };
  const std::int64_t periods = pattern.repeating > 0 ? (bytes + pattern.period - 1) / pattern.period : 0;
  count_to(pattern.leading + (periods * pattern.repeating), [&](std::int64_t index) {
    const std::int64_t period = index < pattern.leading ? 0 : (index - pattern.leading) / pattern.repeating;
    const Run& run = pattern.runs[index - (period * pattern.repeating)];
    const std::int64_t size = run.plane == Plane::single_precision ? sizeof(float) : sizeof(double);
    count_to(run.count, [&](std::int64_t place) {
      const std::int64_t offset = run.offset + (period * pattern.period) + (place * size);
      if (offset + size <= bytes) use(run, offset);
    });
  });
}

template <class T>
__device__ void copy_back(char* target, char* source) {
  const T adjoint = take_anywhere(reinterpret_cast<T*>(target));
  if (source) add_anywhere(reinterpret_cast<T*>(source), adjoint);
}

}  // namespace cuda

namespace device_support {

#define EBB_DETAIL_SUMS(T)                                                                                   \
  __device__ inline void add_atomically_##T(T* adjoint, T amount) { cuda::add_atomically(adjoint, amount); } \
  __device__ inline void add_anywhere_##T(T* adjoint, T amount) { cuda::add_anywhere(adjoint, amount); }     \
  __device__ inline void add_by_warp_##T(T* adjoint, T amount) { cuda::add_by_warp(adjoint, amount); }       \
  __device__ inline void add_by_block_##T(T* adjoint, T amount, T* of_warps) {                               \
    cuda::add_by_block(adjoint, amount, of_warps);                                                           \
  }                                                                                                          \
  __device__ inline T take_atomically_##T(T* adjoint) { return cuda::take_atomically(adjoint); }             \
  __device__ inline T take_anywhere_##T(T* adjoint) { return cuda::take_anywhere(adjoint); }
EBB_DETAIL_SUMS(float)
EBB_DETAIL_SUMS(double)
#undef EBB_DETAIL_SUMS

/// Zeroes the shadow of a shared array, using all the block's threads. A barrier must follow.
__device__ inline void clear_shared(float* shadow, std::size_t bytes) {
  using Aliasing [[gnu::may_alias]] = float;
#pragma nounroll
  for (unsigned i = cuda::thread_rank(); i < bytes / sizeof(float); i += cuda::block_size())
    static_cast<Aliasing*>(shadow)[i] = 0;
}

__device__ inline void copy_shadows(Thread& /*thread*/, const CopyPattern& pattern, std::size_t bytes,
                                    const char* target, char* target_shadow, const char* source, char* source_shadow) {
  if (pattern.look_up_target) require_shadow(target_shadow, "a raw copy");
  if (!target_shadow) return;
  cuda::for_each_value(pattern, bytes, target < source, [&](const Run& run, std::int64_t offset) {
    std::uint64_t bits = 0;
    const auto move = [&](std::size_t size) {
      if (run.moved && source_shadow) __builtin_memcpy(&bits, source_shadow + offset, size);
      __builtin_memcpy(target_shadow + offset, &bits, size);
    };
    run.plane == Plane::single_precision ? move(sizeof(float)) : move(sizeof(double));
  });
}

__device__ inline void copy_adjoints_back(Thread& /*thread*/, const CopyPattern& pattern, std::size_t bytes,
                                          const char* target, char* target_shadow, const char* source,
                                          char* source_shadow) {
  if (pattern.look_up_target) require_shadow(target_shadow, "a raw copy");
  if (!target_shadow) return;
  cuda::for_each_value(pattern, bytes, source < target, [&](const Run& run, std::int64_t offset) {
    char* sum = run.moved && source_shadow ? source_shadow + offset : nullptr;
    (run.plane == Plane::single_precision ? cuda::copy_back<float> : cuda::copy_back<double>)(target_shadow + offset,
                                                                                              sum);
  });
}

}  // namespace device_support
}  // namespace ebb::detail
