// The functions that generated code calls to run a parallel region and its derivatives. Only the `fork_` functions need
// OpenMP's library.
#pragma once

#include <ebb/abi/arena.hpp>

namespace ebb::detail {

/// One thread's share of a parallel region. A primal returns its frame, which propagate then takes. The numbers that
/// the share returns go to `sums`.
using Share = void*(void* pack, Arena* arena, void* frame, double* sums);

/// A range of adjoints whose sums go to the thread's private adjoint buffer, which lies `distance` bytes away.
/// Identifiers call that buffer a *mirror*.
struct SumPlace {
  std::uintptr_t begin;
  std::size_t bytes;
  std::ptrdiff_t distance;

  [[nodiscard]] bool covers(std::uintptr_t from, std::uintptr_t to, std::size_t entry_bytes) const {
    return from - begin < bytes && to - begin <= bytes && (from - begin) % entry_bytes == 0;
  }
};

/// A thread has this many SumPlaces for floats, and as many for doubles. Each array of adjoints uses one.
inline constexpr std::size_t sum_places_per_type = 32;

/// As many places again follow for flushes. In those, a distance of zero says that the range has no pending sums.
inline constexpr std::size_t first_flush_place = 2 * sum_places_per_type;

/// This value in place of a distance says that the private adjoint buffer does not cover the range.
inline constexpr std::ptrdiff_t unmirrored = 1;

namespace support {

SumPlace* sum_places() noexcept;
std::ptrdiff_t cover_sums(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes) noexcept;

/// Returns the distance from a range of adjoints to where the thread adds its sums, or `unmirrored`.
inline std::ptrdiff_t sum_distance(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes) {
  return __builtin_expect(place.covers(begin, end, entry_bytes), 1) ? place.distance
                                                                    : cover_sums(place, begin, end, entry_bytes);
}

void add_unmirrored(char* address, double amount, std::size_t entry_bytes) noexcept;

/// Adds atomically to an adjoint that was looked up without a window. Such an adjoint never has a private buffer.
void add_looked_up(char* address, double amount, std::size_t entry_bytes) noexcept;

/// Flushes (*settles*) the thread's private sums into adjoints that the thread is about to read.
void settle_sums(const char* address, std::size_t bytes) noexcept;

/// Flushes one float or double, and sets `place` to the surrounding range whose sums lie at the same distance.
void settle_and_place(SumPlace& place, const char* address, std::size_t bytes) noexcept;

/// Flushes one float or double, with no call if its buffered sum is known to be zero.
inline void settle_entry(SumPlace& place, const char* address, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  if (__builtin_expect(place.covers(begin, begin + bytes, bytes), 1)) {
    if (place.distance == 0) return;
    std::uint64_t bits = 0;
    __builtin_memcpy(&bits, address + place.distance, bytes);
    if (bits == 0) return;
  }
  if (address) settle_and_place(place, address, bytes);
}

/// Flushes a range of which the thread may read only some adjoints. Returns zero if each must be flushed separately.
unsigned settle_sums_around(const char* address, std::size_t bytes) noexcept;

// Each fork adds up the threads' `count` numbers in `sums`, in the order of the threads.
void fork_plain(Share* share, void* pack, double* sums, std::size_t count);
void fork_forward(Share* share, void* pack, double* sums, std::size_t count, Arena& arena);
void fork_fused(Share* share, void* pack, double* sums, std::size_t count, Arena& arena);

/// The last `names` numbers are names of sets (abi/pattern.hpp), which are joined and not added.
void fork_pattern(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, std::size_t names);

/// Runs the primal half, and returns the region's frame. `is_serial` makes the threads' reverse sweeps run serially.
void* fork_primal(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, unsigned is_serial);

/// Runs the reverse half, with as many threads as the primal had.
void fork_propagate(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, void* frame);

/// Is called after a barrier. Returns the first argument of `reverse_barrier`.
std::size_t note_barrier(Arena& arena, const char* place);
void reverse_barrier(std::size_t is_in_team, Arena& arena);

/// Is called after a lock is taken, and before it is released. Returns a ticket for `reverse_lock`, with which the
/// reverse sweep passes these points in the opposite order.
std::size_t note_lock();
void reverse_lock(std::size_t ticket, Arena& arena);

}  // namespace support
}  // namespace ebb::detail
