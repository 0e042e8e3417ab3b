// The threads of a team cannot each take a derivative of a function in which they exchange numbers.
// also: differentiate the function that dispatches the TeamPolicy
#include <ebb/kokkos.hpp>

double shares(const Kokkos::TeamPolicy<>::member_type& team, double x) {
  team.team_broadcast(x, 0);  // error: a Kokkos team that was made outside the function
  return x * x;
}

void request() { (void)ebb::gradient(shares, "x"); }
