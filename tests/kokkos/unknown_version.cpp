// A version of Kokkos that is newer than Ebb is an error.
#include <Kokkos_Core.hpp>

#undef KOKKOS_VERSION
#define KOKKOS_VERSION 990000

#include <ebb/kokkos.hpp>
