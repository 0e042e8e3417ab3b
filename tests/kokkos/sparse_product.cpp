// A dispatch changes no array of the user's, so the reverse sweep loads the matrix again and the loop needs no tape.
#include <ebb/kokkos.hpp>

using Vector = Kokkos::View<double*>;

double residual(const Kokkos::View<int*>& columns, const Vector& entries, const Vector& x) {
  const Vector y("y", x.size());
  Kokkos::parallel_for(
      x.size(), KOKKOS_LAMBDA(int row) {
        y(row) = (entries(2 * row) * x(columns(2 * row))) + (entries((2 * row) + 1) * x(columns((2 * row) + 1)));
      });
  double total = 0;
  Kokkos::parallel_reduce(y.size(), KOKKOS_LAMBDA(int i, double& sum) { sum += y(i) * y(i); }, total);
  return total;
}

void request() { (void)ebb::gradient(residual, "entries, x"); }
