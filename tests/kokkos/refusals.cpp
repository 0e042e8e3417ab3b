// Allocations whose effects Ebb would not see, and the CUDA back end.
// also: keep the views in Kokkos::HostSpace
// also: give the entries plain members
#include <ebb/kokkos.hpp>

double fallback;

struct Cell {
  double value = fallback;
};

double starts_from_a_global(double x) {
  fallback = x;
  const Kokkos::View<Cell*> cells("cells", 2);  // error: have a constructor that calls other functions or reads global
  return cells(1).value;
}

double makes_a_record(double x) {
  using Record = Kokkos::Impl::SharedAllocationRecord<Kokkos::HostSpace, void>;
  Record* record = Record::allocate(Kokkos::HostSpace(), "raw", 8);  // error: Ebb does not know how it is allocated
  Record::increment(record);
  Record::decrement(record);
  return x;
}

// Only a Kokkos that is built for CUDA declares this function, which is what deep_copy calls there.
namespace Kokkos::Impl {
void DeepCopyCuda(void* target, const void* source, size_t bytes);  // NOLINT(readability-identifier-naming)
}

double goes_through_a_device(double x, void* device) {
  Kokkos::Impl::DeepCopyCuda(device, &x, sizeof x);  // error: cannot differentiate this use of Kokkos's CUDA back end
  Kokkos::Impl::DeepCopyCuda(&x, device, sizeof x);
  return x;
}

void request() {
  (void)ebb::gradient(starts_from_a_global);
  (void)ebb::gradient(makes_a_record);
  (void)ebb::gradient(goes_through_a_device, "x");
}
