// Containers whose nodes are linked by the compiled part of the standard library.
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

#include "../support/check.hpp"

namespace {

std::unordered_map<std::string, double> rates(const double* x) {
  return {{"growth", x[0] * x[1]}, {"decay", x[2] / x[0]}};
}
double hash_map_by_value(const double* x, int) {
  auto table = rates(x);
  return table.at("growth") * table["decay"] * x[3];
}

double ordered_map(const double* x, int n) {
  std::map<int, double> sums;
  for (int i = 0; i < 5 * n; ++i) sums[i * 7 % 17] += x[i % n] * x[(i + 1) % n];
  sums.erase(3);
  const std::map<int, double> copy = sums;
  double y = 0;
  for (const auto& [key, value] : copy) y = (0.5 * y) + (key * value * sums.rbegin()->second);
  return y;
}

double ordered_set(const double* x, int n) {
  const std::set<double> sorted(x, x + n);
  return *sorted.begin() * *std::next(sorted.begin(), 4);
}

double spliced_lists(const double* x, int n) {
  std::list<double> a(x, x + (n / 2));
  std::list<double> b(x + (n / 2), x + n);
  a.splice(std::next(a.begin()), b);
  a.sort();
  a.reverse();
  a.pop_front();
  double y = 0;
  for (const double value : a) y = std::sin(y) + (value * value);
  return y;
}

struct Tree {
  std::unique_ptr<Tree> left;
  std::unique_ptr<Tree> right;
  double value;

  [[nodiscard]] double total() const { return (value * (left ? left->total() : 1)) + (right ? right->total() : 0); }
};
std::unique_ptr<Tree> plant(const double* x, int n) {
  if (n == 0) return nullptr;
  return std::make_unique<Tree>(Tree{plant(x, n / 2), plant(x + (n / 2) + 1, n - (n / 2) - 1), x[n / 2]});
}
double own_tree(const double* x, int n) { return plant(x, n)->total(); }

}  // namespace

int main() {
  CHECK_MODES(hash_map_by_value);
  CHECK_MODES(ordered_map);
  CHECK_MODES(ordered_set);
  CHECK_MODES(spliced_lists);
  CHECK_MODES(own_tree);
  return check::failures;
}
