// What has a derivative only if one thread runs it. This file needs the OpenMP back end of Kokkos 4 or later.
// also: differentiate the function that dispatches the TeamPolicy
#include <ebb/kokkos.hpp>

double shares(const Kokkos::TeamPolicy<>::member_type& team, double x) {
  team.team_broadcast(x, 0);  // error: a Kokkos team that was made outside the function
  return x * x;
}

double multiplies(double x) {
  const Kokkos::View<double> product("product");
  product() = 1;
  Kokkos::parallel_for(
      4, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_fetch_mul(&product(), x + i);  // error: this atomic update of a number on several threads
      });
  return product();
}

void request() {
  (void)ebb::gradient(shares, "x");
  (void)ebb::gradient(multiplies);
}
