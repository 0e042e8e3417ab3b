// The mixture's gradient against ADBench's hand-written one. INSTANCE is a file's path without its ending.
#include <string>

#include "../../benchmarks/workloads/gmm.hpp"
#include "../support/check.hpp"

int main() {
  const Data data = make_data(INSTANCE ".txt");
  std::vector<double> gradient(data.start.size());
  const double value = ebb::gradient(loss<double>, "x")(data.start.data(), data, gradient.data(), nullptr);

  std::ifstream reference(INSTANCE ".expected");
  const auto next = [&] {
    double number = NAN;
    check::that(static_cast<bool>(reference >> number), "the reference is complete");
    return number;
  };
  check::near(value, next(), "the value", 1e-11);
  for (const double entry : gradient) check::near(entry, next(), "an entry", 1e-8);
  return check::failures;
}
