// A user's handle to constant data, whose adjoint is named by specialising ebb::Adjoint.
#include "../support/check.hpp"

template <class T>
struct Window {
  T* first;
  int count;
};

template <>
struct ebb::Adjoint<Window<const double>> {
  using type = Window<double>;
};

double ends(Window<const double> window) { return window.first[0] * window.first[window.count - 1]; }

int main() {
  const double values[] = {2, 3, 5};
  double slopes[3] = {};
  Window<double> adjoint{slopes, 3};
  const auto original = ebb::gradient(ends);
  const ebb::Gradient<double(Window<const double>)> copy = original;
  check::near(copy({values, 3}, &adjoint), 10, "the value, through a copy of the derivative");
  check::that(slopes[0] == 5 && slopes[1] == 0 && slopes[2] == 2, "the adjoint is reached through the handle");
  return check::failures;
}
