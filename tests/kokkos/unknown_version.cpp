// A version of Kokkos that is newer than Ebb is an error.
#include <Kokkos_Core.hpp>

#ifdef PRETENDED_VERSION
#undef KOKKOS_VERSION
#define KOKKOS_VERSION PRETENDED_VERSION
#endif

#include <ebb/kokkos.hpp>
