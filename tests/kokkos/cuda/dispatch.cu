// Ranges, reductions, scans and atomics on the CUDA back end, in every mode.
#include "common.hpp"

namespace {

struct Steps {
  struct Square {};
  struct Shift {};
  KOKKOS_FUNCTION void operator()(Square, int i) const { v(i) *= v(i); }
  KOKKOS_FUNCTION void operator()(Shift, int i) const { v(i) += amount * i; }
  Vector v;
  double amount;
};

double policies(const double* x, int n) {
  const Steps steps{view_of(x, n), x[0] * (x[1] - check::point[1])};  // The amount is zero, but its derivative is not.
  Kokkos::parallel_for(Kokkos::RangePolicy<Steps::Square>(1, n), steps);
  Kokkos::parallel_for(Kokkos::RangePolicy<Steps::Square>(3, 3), steps);
  Kokkos::parallel_for("shift", Kokkos::RangePolicy<Steps::Shift, Kokkos::Schedule<Kokkos::Dynamic>>(0, n), steps);
  const Vector v = steps.v;
  const Kokkos::View<double**> grid("grid", 5, 7);
  const Kokkos::MDRangePolicy<Kokkos::Rank<2>> most({1, 2}, {5, 7});
  Kokkos::parallel_for(most, KOKKOS_LAMBDA(int i, int j) { grid(i, j) = v(i) * v(j + 5); });
  double total = 0;
  Kokkos::parallel_reduce(most, KOKKOS_LAMBDA(int i, int j, double& sum) { sum += sin(grid(i, j) + i); }, total);
  return total;
}

/// A reduction of an array, whose length is known only at run time.
struct Moments {
  using value_type = double[];
  KOKKOS_FUNCTION void operator()(int i, double* sums) const {
    for (int k = 0; k < value_count; ++k) sums[k] += pow(v(i), k + 1);
  }
  KOKKOS_FUNCTION void final(double* sums) const { sums[1] *= sums[0]; }
  Vector v;
  int value_count;
};

double reductions(const double* x, int n) {
  const Vector v = view_of(x, n);
  double products[] = {x[0], x[1]};
  for (const int i : {0, 1})
    Kokkos::parallel_reduce(i * n, KOKKOS_LAMBDA(int k, double& p) { p *= v(k); }, Kokkos::Prod<double>(products[i]));
  const Kokkos::View<double> on_device("sum");
  Kokkos::parallel_reduce(700, KOKKOS_LAMBDA(int i, double& s) { s += v(i % n) * v(i / 64); }, on_device);
  double sum = 0;
  Kokkos::deep_copy(sum, on_device);
  double most = 0;
  Kokkos::MinLoc<double, int>::value_type least;
  Kokkos::parallel_reduce(
      n,
      KOKKOS_LAMBDA(int i, decltype(least)& low, double& high) {
        if (v(i) < low.val) low = {v(i), i};
        if (v(i) > high) high = v(i);
      },
      Kokkos::MinLoc<double, int>(least), Kokkos::Max<double>(most));
  double moments[2];
  Kokkos::parallel_reduce(n, Moments{v, 2}, moments);
  return (products[0] * products[1] * sum) + (least.val * most * (least.loc + 1)) + moments[0] + moments[1];
}

double scans(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector sums("sums", 600);
  double totals[] = {x[0], x[1]};
  for (const int i : {0, 1})
    Kokkos::parallel_scan(
        i * sums.size(),
        KOKKOS_LAMBDA(int k, double& partial, bool is_final) {
          partial += 0.01 * v(k % n) * v(k / 50);
          if (is_final) sums(k) = partial;
        },
        totals[i]);
  Kokkos::parallel_scan(
      n, KOKKOS_LAMBDA(int i, double& partial, bool is_final) {
        const double term = v(i);
        if (is_final) v(i) = partial;
        partial += term;
      });
  return score(sums) + (score(v) * totals[1]) + totals[0];
}

double atomics(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector bins("bins", 3);
  const Kokkos::View<double*, Kokkos::MemoryTraits<Kokkos::Atomic>> atomic_bins = bins;
  const Kokkos::View<const double*, Kokkos::MemoryTraits<Kokkos::RandomAccess>> cached = v;
  const Kokkos::View<int> count("count");
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_add(&bins(i % 3), v(i) * v(0));
        atomic_bins(i % 2) -= cached(i);
        Kokkos::atomic_add(&count(), 2);
        Kokkos::atomic_dec(&count());
      });
  int counted = 0;
  Kokkos::deep_copy(counted, count);
  return score(bins) * counted;
}

/// Only the host can copy this class.
struct Solver {
  void scale() const {
    Kokkos::parallel_for(name, Kokkos::RangePolicy<>(space, 0, 3), KOKKOS_CLASS_LAMBDA(int i) { v(i) *= factor; });
  }
  Vector v;
  double factor;
  std::vector<double> history{1, 2};
  std::string name = "solver";
  Kokkos::Cuda space{};
};

double members(const double* x, int n) {
  const Solver solver{view_of(x, n), x[4]};
  solver.scale();
  return score(solver.v);
}

/// The range has more iterations than a reduction or a scan has threads. The result is x * x * (1 + 2 + ... + count).
double long_range(double x, int count) {
  const Vector sums("sums", count);
  Kokkos::parallel_scan(
      count, KOKKOS_LAMBDA(int i, double& partial, bool is_final) {
        partial += x;
        if (is_final) sums(i) = partial;
      });
  double total = 0;
  Kokkos::parallel_reduce(count, KOKKOS_LAMBDA(int i, double& sum) { sum += x * sums(i); }, total);
  return total;
}

void long_ranges() {
  constexpr int count = 70001;
  constexpr double triangle = 0.5 * count * (count + 1);
  double dx = 0;
  check::near(ebb::gradient(long_range)(3, count, &dx, nullptr), 9 * triangle, "the value over a long range");
  check::near(dx, 6 * triangle, "its derivative");
}

void launches_with_a_maximum(const Vector& v) {
  Kokkos::parallel_for(1, KOKKOS_LAMBDA(int i) { Kokkos::atomic_max(&v(i), v(1)); });
}

void kernel_with_no_derivative() {
  const Vector v("v", 2);
  Vector adjoint = ebb::zeros_like(v);
  const char* remedy = "Kokkos::atomic_add for a sum";
  check::throws([&] { ebb::gradient(launches_with_a_maximum)(v, &adjoint); }, remedy);
  check::throws([&] { ebb::jvp(launches_with_a_maximum)(v, &adjoint); }, remedy);
}

}  // namespace

int main(int argc, char** argv) {
  check::needs_gpu();
  const Kokkos::ScopeGuard kokkos(argc, argv);
  CHECK_MODES(policies);
  CHECK_MODES(reductions);
  CHECK_MODES(scans);
  CHECK_MODES(atomics);
  CHECK_MODES(members);
  long_ranges();
  kernel_with_no_derivative();
  return check::failures;
}
