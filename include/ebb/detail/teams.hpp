// What generated code calls to run a parallel region and its derivatives. Only the forks need OpenMP's library.
#pragma once

#include <ebb/detail/arena.hpp>

namespace ebb::detail {

/// One thread's call. A primal returns its frame, and propagate takes that. The numbers that it returns go to `sums`.
using Share = void*(void* pack, Arena* arena, void* frame, double* sums);

/// Adjoints whose sums go to the thread's mirror, `distance` bytes away.
struct SumPlace {
  std::uintptr_t begin;
  std::size_t bytes;
  std::ptrdiff_t distance;
};

/// A thread has this many places for floats, and as many for doubles. Each array of adjoints uses one.
inline constexpr std::size_t sum_places_per_type = 32;

/// No distance.
inline constexpr std::ptrdiff_t unmirrored = 1;

namespace support {

SumPlace* sum_places() noexcept;
std::ptrdiff_t cover_sums(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes) noexcept;

/// How far from a range of adjoints the thread's sums go, or `unmirrored`.
inline std::ptrdiff_t sum_distance(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes) {
  const std::size_t offset = begin - place.begin;
  const bool is_covered = offset < place.bytes && end - place.begin <= place.bytes && offset % entry_bytes == 0;
  return __builtin_expect(is_covered, 1) ? place.distance : cover_sums(place, begin, end, entry_bytes);
}

void add_unmirrored(char* address, double amount, std::size_t entry_bytes) noexcept;

/// An adjoint that is looked up by address is never mirrored.
void add_looked_up(char* address, double amount, std::size_t entry_bytes) noexcept;

/// Moves the thread's sums to adjoints that it is about to take.
void settle_sums(const char* address, std::size_t bytes) noexcept;

/// The same, if it may take only some of them. Returns zero if each must be settled by itself.
unsigned settle_sums_around(const char* address, std::size_t bytes) noexcept;

// Each adds up the threads' `count` numbers in `sums`, in the order of the threads.
void fork_plain(Share* share, void* pack, double* sums, std::size_t count);
void fork_forward(Share* share, void* pack, double* sums, std::size_t count, Arena& arena);
void fork_joint(Share* share, void* pack, double* sums, std::size_t count, Arena& arena);

/// Returns the region's frame.
void* fork_primal(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, unsigned takes_turns);

/// With as many threads as the primal had.
void fork_propagate(Share* share, void* pack, double* sums, std::size_t count, Arena& arena, void* frame);

/// Follows a barrier. Returns what its reverse takes.
std::size_t note_barrier(Arena& arena, const char* place);
void reverse_barrier(std::size_t is_in_team, Arena& arena);

/// Follows the taking of a lock, and comes before its release. The reverse sweep passes these points last first.
std::size_t note_lock();
void reverse_lock(std::size_t ticket, Arena& arena);

}  // namespace support
}  // namespace ebb::detail
