// The arena of one device thread. Generated device code calls `device_support` as host code calls `support`.
#pragma once

#include <cuda_runtime.h>

#include <ebb/abi/kernel_needs.hpp>
#include <ebb/detail/generated/support.hpp>

/// The size in bytes of the tape in a context that `ebb::split` makes in device code.
#ifndef EBB_DEVICE_CONTEXT_BYTES
#define EBB_DEVICE_CONTEXT_BYTES 1024
#endif

namespace ebb::detail {
namespace cuda {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned all_lanes = ~0U;
inline constexpr std::size_t word = 8;

__host__ __device__ constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

__device__ inline unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline unsigned thread_rank() {
  return threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
}
__device__ inline unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }

/// Prints the problem, and ends the kernel with cudaErrorAssert.
[[noreturn]] __device__ inline void stop(const char* place, const char* problem) {
  __assertfail(problem, place, 0, "Ebb", 1);
  __builtin_unreachable();
}

/// The device's counterpart of Arena. Exported derivatives rely on its layout.
struct Thread {
  char* tape = nullptr;
  std::size_t used = 0;
  std::size_t room = 0;
  /// The distance between a thread's words. A warp's tapes are interleaved in global memory, so that accesses
  /// coalesce.
  std::size_t stride = 1;
  char* scratch = nullptr;
  std::size_t shared_bytes = 0;  ///< The plain kernel's dynamic shared memory, rounded up.

  [[nodiscard]] __device__ char* at(char* frame, std::size_t offset) const {
    return frame + (offset / word * word * stride) + (offset % word);
  }

  __device__ char* allocate(std::size_t bytes) {
    char* frame = at(tape, used);
    used += round_up(bytes, word);
    return frame;
  }
};

}  // namespace cuda

namespace device_support {

using cuda::Thread;

__device__ inline std::size_t context_bytes() { return EBB_DEVICE_CONTEXT_BYTES; }
__device__ inline std::size_t shared_bytes(const Thread& thread) {
  // The mask changes nothing, and tells the optimiser that what follows these bytes is aligned.
  return thread.shared_bytes & ~(shared_alignment - 1);
}

__device__ inline void use_own_tape(Thread& thread, char* tape) {
  thread.tape = tape;
  thread.stride = 1;
}

/// Gives the thread a contiguous tape, because an exported derivative keeps its shadows on its caller's tape. Each lane
/// takes an equal part of what the warp has left.
__device__ inline void use_contiguous_tape(Thread& thread) {
  thread.room -= thread.used;
  use_own_tape(thread, thread.at(thread.tape, thread.used) + (cuda::lane() * (thread.room - cuda::word)));
  thread.used = 0;
}

/// Tells the plugin that the following code may use this many bytes of the tape.
__device__ inline void reserve(Thread& /*thread*/, std::size_t /*bytes*/) {}

__device__ inline char* slot(const Thread& thread, char* frame, std::size_t offset) { return thread.at(frame, offset); }
__device__ inline char* allocate(Thread& thread, std::size_t bytes) { return thread.allocate(bytes); }
__device__ inline char* allocate_arrays(Thread& thread, std::size_t bytes) { return thread.allocate(bytes); }

/// Returns a zeroed shadow. A shadow must be contiguous, so it comes from scratch memory if the tape is interleaved.
__device__ inline char* allocate_shadow(Thread& thread, std::size_t bytes) {
  bytes = cuda::round_up(bytes, cuda::word);
  char* shadow = thread.stride == 1 ? thread.allocate(bytes) : (thread.scratch += bytes) - bytes;
  return static_cast<char*>(__builtin_memset(__builtin_assume_aligned(shadow, cuda::word), 0, bytes));
}

/// Generated code calls this before each allocation from a tape whose size was measured.
__device__ inline void check_room(const Thread& thread, std::size_t bytes, const char* place) {
  if (thread.used + bytes > thread.room)
    cuda::stop(
        place,
        "the tape is longer than it measured, because the length of a loop depends on an atomic or on memory that "
        "the kernel writes; keep such a value in a local variable");
}

__device__ inline bool is_full(const Thread& thread) { return thread.used > thread.room; }

/// Marks the point between the forward and the reverse sweep.
__device__ inline void check_limit(Thread& /*thread*/) {}

/// Each record starts with the address of the previous record.
__device__ inline char* next_record(Thread& thread, Cursor& cursor, std::size_t bytes) {
  char* link = thread.allocate(cuda::word + bytes);
  *reinterpret_cast<char**>(link) = cursor.next;
  cursor.next = link;
  return thread.at(link, cuda::word);
}

__device__ inline char* previous_record(Thread& thread, Cursor& cursor, std::size_t /*bytes*/) {
  char* link = cursor.next;
  cursor.next = *reinterpret_cast<char**>(link);
  return thread.at(link, cuda::word);
}

__device__ inline void require_shadow(bool is_present, const char* place) {
  if (!is_present)
    cuda::stop(place, "derivatives pass through memory whose adjoint or tangent is null; on the device it needs one");
}

__device__ inline void check_index(bool wraps, const char* place) {
  if (wraps)
    cuda::stop(place,
               "index arithmetic wraps around here, so threads may share an address; use a signed type that is wide "
               "enough, or reduce the index with %");
}

__device__ inline void unknown_target(Thread& /*thread*/, const char* place) {
  cuda::stop(place, "this indirect call reached a function that has no derivative; call it through its own type");
}

__device__ inline void check_mask(Thread& /*thread*/, bool is_partial, const char* place) {
  if (is_partial)
    cuda::stop(place, "a bitwise operation changes part of a number's significand; use arithmetic, or ebb::constant");
}

__device__ inline void check_derivative(Thread& /*thread*/, bool fails, const char* place, const char* problem) {
  if (fails) cuda::stop(place, problem);
}

}  // namespace device_support
}  // namespace ebb::detail
