// Teams, their scratch memory and their collectives on the CUDA back end, in every mode.
#include "common.hpp"

namespace {

template <int Level>
double scratch(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector rows("rows", 4);
  const auto policy =
      Kokkos::TeamPolicy<>(4, Kokkos::AUTO).set_scratch_size(Level, Kokkos::PerTeam(Scratch::shmem_size(n)));
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Team& team) {
        const Scratch terms(team.team_scratch(Level), n);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n), [&](int i) { terms(i) = v(i) * v(team.league_rank()); });
        team.team_barrier();
        double row = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, n), [&](int i, double& sum) { sum += terms(i) * terms(n - 1 - i); }, row);
        Kokkos::single(Kokkos::PerTeam(team), [&] { rows(team.league_rank()) = 0.1 * row; });
      });
  return score(rows);
}

double vector_lanes(const double* x, int n) {
  const Vector v = view_of(x, n);
  double totals[] = {x[0], x[1]};
  for (const int i : {0, 1})
    Kokkos::parallel_reduce(
        Kokkos::TeamPolicy<>(3 * i, 64, 4),
        KOKKOS_LAMBDA(const Team& team, double& sum) {
          double most = 0;
          Kokkos::parallel_reduce(
              Kokkos::TeamThreadRange(team, 50),
              [&](int row, double& high) {
                double product = 0;
                Kokkos::parallel_reduce(
                    Kokkos::ThreadVectorRange(team, 6), [&](int k, double& p) { p += v(k) * v(row % n); }, product);
                high = Kokkos::max(high, product + (0.3 * row));
              },
              Kokkos::Max<double>(most));
          double sent = 0;
          Kokkos::single(Kokkos::PerTeam(team), [&](double& value) { value = v(team.league_rank()) * most; }, sent);
          sum += 1e-3 * sent * v(team.team_rank() % n);
        },
        totals[i]);
  return totals[0] + totals[1];
}

double scans(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector sums("sums", 2 * n);
  const auto accumulate = KOKKOS_LAMBDA(int first) {
    return [=](int i, double& partial, bool is_final) {
      partial += v(i) * v(i);
      if (is_final) sums(first + i) = partial;
    };
  };
  Kokkos::parallel_for(
      Kokkos::TeamPolicy<>(1, 8),
      KOKKOS_LAMBDA(const Team& team) { Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, n), accumulate(0)); });
  Kokkos::parallel_for(
      Kokkos::TeamPolicy<>(1, 1, 8),
      KOKKOS_LAMBDA(const Team& team) { Kokkos::parallel_scan(Kokkos::ThreadVectorRange(team, n), accumulate(n)); });
  return score(sums);
}

}  // namespace

int main(int argc, char** argv) {
  check::needs_gpu();
  const Kokkos::ScopeGuard kokkos(argc, argv);
  CHECK_MODES(scratch<0>);
  CHECK_MODES(scratch<1>);
  CHECK_MODES(vector_lanes);
  CHECK_MODES(scans);
  return check::failures;
}
