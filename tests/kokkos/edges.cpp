// Zeros, ties, empty views and shared entries, and the reducers, scans and collectives that views.cpp leaves out.
#include <Kokkos_DualView.hpp>

#include "common.hpp"

namespace {

/// Kokkos fills a view with memset if the value is zero.
double fills_with_zero(const double* x, int n) {
  const double zero = x[0] - check::point[0];
  const Vector v = view_of(x, n);
  const Vector w = view_of(x, n);
  Kokkos::deep_copy(v, zero);
  Kokkos::deep_copy(Kokkos::DefaultExecutionSpace(), Kokkos::subview(w, std::pair(2, 7)), zero * x[1]);
  Kokkos::deep_copy(Kokkos::subview(w, std::pair(8, 10)), 0.0);
  return score(v) + score(w);
}

double empties(const double* x, int n) {
  Vector v = view_of(x, n);
  Vector none("none", 0);
  Vector unset;
  Kokkos::deep_copy(none, x[0]);
  Kokkos::deep_copy(none, Kokkos::subview(v, std::pair(3, 3)));
  double total = x[1];
  Kokkos::parallel_reduce(Kokkos::RangePolicy<>(4, 4), KOKKOS_LAMBDA(int i, double& sum) { sum += v(i); }, total);
  total += score(none) + score(unset);
  Kokkos::resize(unset, 2);
  unset(1) = x[2] * x[3];
  Kokkos::resize(v, n);
  total += score(v);
  Kokkos::resize(v, 0);
  return total + score(v) + score(unset);
}

double shares_entries(const double* x, int n) {
  Vector v = view_of(x, n);
  const Vector same = v;
  const auto tail = Kokkos::subview(v, std::pair(6, n));
  Kokkos::deep_copy(v, same);
  Kokkos::parallel_for(6, KOKKOS_LAMBDA(int i) { tail(i) *= same(i); });
  const auto mirror = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), same);
  mirror(0) *= x[1];
  Kokkos::realloc(v, n);
  v(2) += x[4];
  Kokkos::DualView<double*> dual("dual", n);
  Kokkos::deep_copy(dual.view_host(), same);
  dual.modify_host();
  dual.sync_device();
  return score(v) * score(dual.view_device());
}

struct Moments {
  KOKKOS_FUNCTION Moments() {}  // NOLINT(modernize-use-equals-default)
  KOKKOS_FUNCTION void operator+=(const volatile Moments& other) volatile {
    first = first + other.first;
    second = second + other.second;
  }
  double first = 0;
  double second = 0;
};

struct Powers {
  using value_type = double[];  // NOLINT(modernize-avoid-c-arrays)
  KOKKOS_FUNCTION void operator()(int i, double* sums) const {
    for (unsigned k = 0; k < value_count; ++k) sums[k] += std::pow(v(i), k + 1);
  }
  unsigned value_count;
  Vector v;
};

double reducers(const double* x, int n) {
  const Vector v = view_of(x, n);
  Kokkos::MinMax<double>::value_type range;
  Kokkos::parallel_reduce(
      n,
      KOKKOS_LAMBDA(int i, Kokkos::MinMax<double>::value_type& both) {
        if (v(i) < both.min_val) both.min_val = v(i);
        if (v(i) > both.max_val) both.max_val = v(i);
      },
      Kokkos::MinMax<double>(range));
  // Each entry occurs twice, so the maximum is a tie.
  Kokkos::MaxLoc<double, int>::value_type top;
  Kokkos::parallel_reduce(
      2 * n,
      KOKKOS_LAMBDA(int i, Kokkos::MaxLoc<double, int>::value_type& best) {
        if (v(i % n) > best.val) best = {v(i % n), i % n};
      },
      Kokkos::MaxLoc<double, int>(top));
  double product = 0;
  Kokkos::parallel_reduce(
      n, KOKKOS_LAMBDA(int i, double& p) { p *= v(i) - check::point[7]; }, Kokkos::Prod<double>(product));
  Moments moments;
  Kokkos::parallel_reduce(
      n,
      KOKKOS_LAMBDA(int i, Moments& sums) {
        sums.first += v(i);
        sums.second += v(i) * v(i);
      },
      moments);
  const Vector powers("powers", 3);
  Kokkos::parallel_reduce(n, Powers{3, v}, powers);
  double total = 0;
  Kokkos::parallel_scan(n, KOKKOS_LAMBDA(int i, double& partial, bool) { partial += v(i) * v(0); }, total);
  return (range.min_val * range.max_val) + (top.val * v(top.loc)) + (1e3 * product) + (moments.second / moments.first) +
         (0.1 * score(powers)) + total;
}

/// A team has as many threads as the back end allows, and they share the scratch memory.
double collectives(const double* x, int n) {
  const Vector v = view_of(x, n);
  const int size = Kokkos::DefaultExecutionSpace().concurrency();
  const auto policy = Kokkos::TeamPolicy<>(3, size)
                          .set_scratch_size(0, Kokkos::PerThread(Scratch::shmem_size(2)))
                          .set_scratch_size(1, Kokkos::PerTeam(Scratch::shmem_size(n)));
  double total = 0;
  Kokkos::parallel_reduce(
      policy,
      KOKKOS_LAMBDA(const Team& team, double& sum) {
        const Scratch own(team.thread_scratch(0), 2);
        const Scratch shared(team.team_scratch(1), n);
        double factor = 0;
        Kokkos::single(Kokkos::PerTeam(team), [&](double& value) { value = v(team.league_rank()); }, factor);
        Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, n), [&](int i, double& partial, bool is_final) {
          if (is_final) shared(i) = partial;
          partial += factor * v(i);
        });
        team.team_barrier();
        double most = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, n),
            [&](int i, double& high) {
              Kokkos::parallel_reduce(
                  Kokkos::ThreadVectorRange(team, 3), [&](int k, double& part) { part += shared((i + k) % n) * v(k); },
                  own(1));
              if (own(1) > high) high = own(1);
            },
            Kokkos::Max<double>(most));
        Kokkos::single(Kokkos::PerTeam(team), [&] { sum += std::sqrt(most); });
        team.team_barrier();
      },
      total);
  return total;
}

/// Kokkos makes these atomics from compare-and-exchange on integers.
double exchanges(const double* x, int n) {
  const Vector cells = view_of(x, 4);
  const Vector olds("olds", 2);
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_fetch_max(&cells(0), x[i] * x[1]);
        if (i == 3) olds(0) = Kokkos::atomic_fetch_min(&cells(1), x[i] * x[0]);
        if (i == 9) olds(1) = Kokkos::atomic_exchange(&cells(2), x[i]);
      });
  Kokkos::atomic_fetch_mul(&cells(3), x[5]);
  return (cells(0) * cells(1) * olds(0)) + (cells(2) * cells(3) * olds(1));
}

/// The offsets of the three views of numbers form a progression, which also passes through the view of integers.
struct Particles {
  Vector position;
  Vector velocity;
  Kokkos::View<int*> kind;
  Vector force;
};

/// The function is too long to be inlined three times, so one copy of it would serve all the members.
void grow(Vector& v, int size) {
  Kokkos::resize(v, size);
  Kokkos::deep_copy(Kokkos::subview(v, std::pair(0, 2)), Kokkos::subview(v, std::pair(2, 4)));
}

double grows_members(const double* x, int n) {
  Particles all{view_of(x, n), view_of(x + 1, 5), Kokkos::View<int*>("kind", n), view_of(x + 2, 6)};
  for (int i = 0; i < n; ++i) all.kind(i) = (5 * i) % n;
  grow(all.position, n + 1);
  grow(all.velocity, n);
  grow(all.force, n);
  double total = 0;
  for (int i = 0; i < n; ++i) total += all.kind(i) * all.position(i) * (all.velocity(i) + all.force(i));
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  CHECK_MODES(fills_with_zero);
  CHECK_MODES(empties);
  CHECK_MODES(shares_entries);
  CHECK_MODES(reducers);
  CHECK_MODES(collectives);
  CHECK_MODES(exchanges);
  CHECK_MODES(grows_members);
  return check::failures;
}
