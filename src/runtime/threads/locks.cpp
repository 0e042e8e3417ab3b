// Reverses locks and barriers; see team.hpp. A program without OpenMP may have locks, so this file does not use
// OpenMP's library.
#include <ebb/abi/teams.hpp>

#include "runtime/threads/private_buffer.hpp"
#include "runtime/threads/team.hpp"

namespace ebb::detail {

std::size_t support::note_lock() { return Team::current() ? Team::current()->next_ticket() : 0; }

void support::reverse_lock(std::size_t ticket, Arena&) {
  if (ticket == 0) return;
  PrivateBuffer::of_this_thread().flush_all();
  Team::current()->give_back(ticket);
}

void support::reverse_barrier(std::size_t is_in_team, Arena&) {
  if (is_in_team == 0) return;
  PrivateBuffer::of_this_thread().flush_all();
  Team::current()->barrier();
}

}  // namespace ebb::detail
