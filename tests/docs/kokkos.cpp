#include <ebb/kokkos.hpp>

#include "stated.hpp"

#include "kokkos/top_1.inc"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::View<double*> speeds("speeds", 2), measured("measured", 2);
  speeds(0) = 3;
  measured(1) = 1;
#include "kokkos/top_2.inc"
  check::near(adjoint(0), 6, "the first adjoint");
  check::near(adjoint(1), -2, "the second");
  return check::failures;
}
