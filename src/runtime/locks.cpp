// The reverse of locks and barriers. A program without OpenMP may have locks, so this file does not need its library.
#include <ebb/detail/teams.hpp>

#include "runtime/mirror.hpp"
#include "runtime/team.hpp"

namespace ebb::detail {

std::size_t support::note_lock() { return Team::current() ? Team::current()->next_ticket() : 0; }

void support::reverse_lock(std::size_t ticket, Arena&) {
  if (ticket == 0) return;
  Mirror::of_this_thread().settle_all();
  Team::current()->give_back(ticket);
}

void support::reverse_barrier(std::size_t is_in_team, Arena&) {
  if (is_in_team == 0) return;
  Mirror::of_this_thread().settle_all();
  Team::current()->barrier();
}

}  // namespace ebb::detail
