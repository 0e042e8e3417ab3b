// The views that the tests of Kokkos start from and end with.
#pragma once

#include <ebb/kokkos.hpp>

#include "../support/check.hpp"

using Vector = Kokkos::View<double*>;
using Team = Kokkos::TeamPolicy<>::member_type;
using Scratch = Kokkos::View<double*, Kokkos::DefaultExecutionSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;

inline Vector view_of(const double* x, int n) {
  Vector view("x", n);
  Kokkos::deep_copy(view, Kokkos::View<const double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(x, n));
  return view;
}

template <class View>
double score(const View& v) {
  double total = 0;
  Kokkos::parallel_reduce(v.extent(0), KOKKOS_LAMBDA(int i, double& sum) { sum += std::sin(v(i) + i); }, total);
  return total;
}
