// The uses of the CUDA back end that Ebb refuses.
// also: use Kokkos::CudaSpace with a mirror view
// also: give the functor only the views
// also: dispatch with a RangePolicy
#include <ebb/kokkos.hpp>

using Vector = Kokkos::View<double*>;

double in_shared_memory(double x) {
  const Kokkos::View<double, Kokkos::CudaUVMSpace> v("v");  // error: memory that the host and a device share
  v() = x;
  return v();
}

struct Untyped {
  KOKKOS_FUNCTION void operator()(int i) const { v(i) *= v(i); }
  Vector v;
  void* context;
};

void with_a_void_pointer(const Vector& v) {
  Kokkos::parallel_for(v.size(), Untyped{v, nullptr});  // error: a pointer to void
}

using Graph = Kokkos::WorkGraphPolicy<int>;

void in_order(const Vector& v, const Graph& graph) {
  const auto square = KOKKOS_LAMBDA(int i) { v(i) *= v(i); };
  Kokkos::parallel_for(graph, square);  // error: this use of Kokkos's CUDA back end
}

void request() {
  (void)ebb::gradient(in_shared_memory);
  (void)ebb::gradient(with_a_void_pointer);
  (void)ebb::gradient(in_order, "v");
}
