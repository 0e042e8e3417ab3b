// The parallel algorithms of the C++ library, which libstdc++ runs on TBB.
#include <algorithm>
#include <execution>
#include <numeric>
#include <vector>

#include "../support/check.hpp"

namespace {

using std::execution::par;
using std::execution::par_unseq;

int length = 0;

std::vector<double> spread(const double* x, int n) {
  std::vector<int> indices(length);
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<double> y(length);
  std::for_each(par, indices.begin(), indices.end(), [&](int i) { y[i] = (x[i % n] * x[(i + 5) % n] / 4) + i; });
  return y;
}

double reductions(const double* x, int n) {
  const std::vector<double> y = spread(x, n);
  std::vector<double> z(length);
  std::transform(par_unseq, y.begin(), y.end(), z.begin(), [x](double a) { return std::sin(a) * x[0]; });
  const auto largest = std::max_element(par, y.begin(), y.end());
  return (std::reduce(par, z.begin(), z.end(), x[1]) * (largest == y.end() ? x[2] : *largest / length)) +
         (std::transform_reduce(par_unseq, z.begin(), z.end(), z.begin(), x[3]) * x[4]);
}

double scans_and_sorts(const double* x, int n) {
  std::vector<double> y = spread(x, n);
  std::sort(par, y.begin(), y.end(), std::greater<>());
  std::vector<double> sums(length);
  std::inclusive_scan(par, y.begin(), y.end(), sums.begin());
  std::vector<double> small(length);
  small.erase(std::copy_if(par, y.begin(), y.end(), small.begin(), [](double a) { return a < 9; }), small.end());
  const auto first = std::find_if(par, y.begin(), y.end(), [](double a) { return a < 3; });
  return length == 0 ? x[0] : (sums[length / 2] / length) + (small.front() * small.back() * *first);
}

}  // namespace

int main() {
  for (const int count : {0, 1, 700}) {
    length = count;
    CHECK_MODES(reductions);
    CHECK_MODES(scans_and_sorts);
  }
  return check::failures;
}
