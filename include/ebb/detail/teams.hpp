// What generated code calls to run a parallel region and its derivatives. Only these need OpenMP's library.
#pragma once

#include <ebb/detail/arena.hpp>

namespace ebb::detail {

/// One thread's call. A primal returns its frame. Propagate takes that, and writes the adjoints of the parameters.
using Share = void*(void* pack, Arena* arena, void* frame, double* adjoints);

/// Adjoints that a loop adds to, or else takes.
struct SumRange {
  char* begin;
  char* end;
  std::size_t entry_bytes;  ///< Zero if it takes them.
  std::ptrdiff_t distance;  ///< Set by `begin_sums`: from an adjoint to the place for its sums.
};

namespace support {

/// Returns zero if the loop must use atomics.
unsigned begin_sums(SumRange* ranges, std::size_t count) noexcept;
void settle_sums(char* address, std::size_t bytes) noexcept;

void fork_plain(Share* share, void* pack);

/// Also for forward mode. Returns the region's frame.
void* fork_primal(Arena& arena, Share* share, void* pack, unsigned reverses, unsigned takes_turns);

/// With as many threads as the primal had. Their adjoints are summed.
void fork_propagate(void* frame, Arena& arena, Share* share, void* pack, double* sums, std::size_t count);

/// Follows a barrier. Returns what its reverse takes.
std::size_t note_barrier(Arena& arena, const char* place);
void reverse_barrier(std::size_t is_in_team, Arena& arena);

/// Follows the taking of a lock, and comes before its release. The reverse sweep passes these points last first.
std::size_t note_lock();
void reverse_lock(std::size_t ticket, Arena& arena);

}  // namespace support
}  // namespace ebb::detail
