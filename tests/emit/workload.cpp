// The text of a workload's gradient gives what the compiled one does.
#include EBB_WORKLOAD

#include "compare.hpp"

#ifndef TOLERANCE
#define TOLERANCE 1e-13
#endif

int main() {
  const Data data = make_data(INSTANCE);
  const std::vector<double> x = make_input(data);
  std::vector<double> dx(x.size());
#ifdef FROM_TEXT
  const double value = derivatives::loss_gradient_x(x.data(), data, dx.data(), nullptr);
#else
  const double value = ebb::gradient(loss<double>, "x")(x.data(), data, dx.data(), nullptr);
#endif
  check::same("the value", {value});
  check::same("the gradient", dx, TOLERANCE);
  return check::failures;
}
