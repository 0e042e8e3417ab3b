// Enzyme's calls on C++'s functions and objects, from the places where a call can stand.
#include <cmath>
#include <vector>

#include "../support/expect.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are Enzyme's names
int enzyme_const, enzyme_dup;

template <class Result, class... Arguments>
Result __enzyme_autodiff(void*, Arguments...);
template <class Result, class... Arguments>
Result __enzyme_fwddiff(Arguments&&...);
double __enzyme_reverse(void*, ...);
void* __enzyme_augmentfwd(void*, ...);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// Ebb's headers, which are read after this file, must not see these.
// NOLINTBEGIN(readability-identifier-naming)
#define value 1
#define size(x) x
// NOLINTEND(readability-identifier-naming)

namespace {

template <class T>
T power(T x, int n) {
  return n == 0 ? 1 : x * power(x, n - 1);
}

double norm(const std::vector<double>& x) {
  double total = 0;
  for (const double entry : x) total += entry * entry;
  return total;
}

void grow(std::vector<double>& x, double& by) { x.push_back(x.front() * by); }

template <class T>
T slope(T x) {
  return __enzyme_autodiff<T>(reinterpret_cast<void*>(power<T>), x, 3);
}

}  // namespace

// Clang rejects a template without a definition if its arguments have no linkage.
class Spring {
 public:
  [[nodiscard]] double force(double x) const {
    return -__enzyme_autodiff<double>(reinterpret_cast<void*>(energy), enzyme_const, this, x);
  }

 private:
  static double energy(const Spring& spring, double x) { return spring.stiffness_ * x * x / 2; }

  double stiffness_ = 4;
};

namespace {

double curvature(double x) { return __enzyme_fwddiff<double>(slope<double>, x, 1.0); }

const double at_start = __enzyme_fwddiff<double>(+[](double x) { return std::sin(x); }, 0.0, 2.0);

}  // namespace

int main() {
  check::that(slope(2.0) == 12 && slope(1.0F) == 3 && slope(0.0) == 0, "each instance of a template");
  check::that(Spring().force(2) == -8, "a private function, in a member");
  check::that(at_start == 2, "a lambda, in an initialiser");
  check::that(curvature(2) == 12, "a call inside a differentiated function");
  const auto generic = [](auto x) {
    return __enzyme_autodiff<decltype(x)>(reinterpret_cast<void*>(power<decltype(x)>), x, 2);
  };
  check::that(generic(3.0) == 6 && generic(1.0F) == 2, "each instance of a generic lambda");

  std::vector<double> x{1, 2};
  std::vector<double> dx{0, 0};
  __enzyme_autodiff<void>(reinterpret_cast<void*>(norm), enzyme_dup, &x, &dx);
  check::that(dx == std::vector<double>{2, 4}, "addresses for a reference");
  check::that(__enzyme_fwddiff<double>(norm, x, dx) == 20, "references for a reference");
  double by = 3;
  double d_by = 1;
  __enzyme_fwddiff<void>(grow, x, dx, by, d_by);
  check::that(dx == std::vector<double>{2, 4, 7}, "a vector that grows");

  void* tape = __enzyme_augmentfwd(reinterpret_cast<void*>(norm), &x, &dx);
  __enzyme_reverse(reinterpret_cast<void*>(norm), &x, &dx, 1.0, tape);
  check::that(dx[2] == 13, "a split derivative");
  return check::failures;
}
