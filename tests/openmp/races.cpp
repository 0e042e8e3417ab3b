// With an argument, two threads add to one adjoint with nothing between them. ThreadSanitizer must see that.
#include <ebb/ebb.hpp>
#include <thread>

namespace {

double sum_of_squares(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i] * x[i];
  return total;
}

}  // namespace

int main(int argc, char**) {
  const double x[2] = {1, 2};
  double adjoints[2][2] = {};
  const auto run = [&](double* adjoint) { ebb::gradient(sum_of_squares)(x, 2, adjoint, nullptr); };
  std::thread other(run, adjoints[argc > 1 ? 0 : 1]);
  run(adjoints[0]);
  other.join();
  return adjoints[0][1] + adjoints[1][1] == 8 ? 0 : 1;
}
