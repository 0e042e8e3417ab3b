// Views, dispatch, and views as arguments, in every mode.
#include "common.hpp"

namespace {

double copies(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Kokkos::View<double* [3], Kokkos::LayoutLeft> left("left", 4);
  const Kokkos::View<double**, Kokkos::LayoutRight> right(Kokkos::ViewAllocateWithoutInitializing("right"), 4, 3);
  const Kokkos::View<double> scalar("scalar");
  Kokkos::deep_copy(scalar, x[1] * x[2]);
  Kokkos::deep_copy(left, x[0]);
  Kokkos::parallel_for("fill", n, KOKKOS_LAMBDA(int i) { left(i / 3, i % 3) *= v(i) * scalar(); });
  Kokkos::deep_copy(right, left);
  Kokkos::deep_copy(Kokkos::subview(right, 1, Kokkos::ALL), Kokkos::subview(v, std::pair(2, 5)));
  Kokkos::deep_copy(Kokkos::subview(right, 2, Kokkos::ALL), 0.0);
  const auto mirror = Kokkos::create_mirror(right);
  Kokkos::deep_copy(mirror, right);
  Kokkos::fence();
  double last = 0;
  Kokkos::deep_copy(last, scalar);
  const Kokkos::Array<double, 2> pair{{last, x[5]}};
  return score(Kokkos::subview(Kokkos::create_mirror_view(mirror), Kokkos::ALL, 1)) * pair[0] * pair[1];
}

double resizes(const double* x, int n) {
  Vector v = view_of(x, n);
  Kokkos::View<double**> table("table", 3, short{4});
  Kokkos::parallel_for(n, KOKKOS_LAMBDA(int i) { table(i / 4, i % 4) = v(i) * v((i + 1) % 12); });
  Kokkos::resize(table, 5U, 2L);
  Kokkos::resize(Kokkos::WithoutInitializing, v, n + 1);
  v(n) = x[3];
  const double kept = score(v) * score(Kokkos::subview(table, Kokkos::ALL, 1));
  Kokkos::realloc(v, 3);
  return kept + score(v);
}

struct Steps {
  struct Square {};
  struct Shift {};
  KOKKOS_FUNCTION void operator()(Square, int i) const { v(i) *= v(i); }
  KOKKOS_FUNCTION void operator()(Shift, int i) const { v(i) += amount * i; }
  Vector v;
  double amount;
};

double policies(const double* x, int n) {
  const Steps steps{view_of(x, n), x[0] * x[1]};
  Kokkos::parallel_for(Kokkos::RangePolicy<Steps::Square>(1, n), steps);
  Kokkos::parallel_for(Kokkos::RangePolicy<Steps::Shift, Kokkos::Schedule<Kokkos::Dynamic>>(0, n), steps);
  const Vector v = steps.v;
  const Kokkos::View<double**> grid("grid", 5, 7);
  const Kokkos::MDRangePolicy<Kokkos::Rank<2>> all({0, 0}, {5, 7});
  Kokkos::parallel_for(all, KOKKOS_LAMBDA(int i, int j) { grid(i, j) = v(i) * v(j + 5); });
  double total = 0;
  Kokkos::parallel_reduce(all, KOKKOS_LAMBDA(int i, int j, double& sum) { sum += std::sin(grid(i, j)); }, total);
  return total;
}

double reductions(const double* x, int n) {
  const Vector v = view_of(x, n);
  double product = 0;
  double least = 0;
  double most = 0;
  const Kokkos::View<double> sum("sum");
  Kokkos::parallel_reduce(n, KOKKOS_LAMBDA(int i, double& p) { p *= v(i); }, Kokkos::Prod<double>(product));
  Kokkos::parallel_reduce(n, KOKKOS_LAMBDA(int i, double& s) { s += v(i) * v(i); }, sum);
  Kokkos::parallel_reduce(
      n,
      KOKKOS_LAMBDA(int i, double& low, double& high) {
        if (v(i) < low) low = v(i);
        if (v(i) > high) high = v(i);
      },
      Kokkos::Min<double>(least), Kokkos::Max<double>(most));
  return (product * sum()) + (least * most);
}

double scans(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector sums("sums", n);
  Kokkos::parallel_scan(
      n, KOKKOS_LAMBDA(int i, double& partial, bool is_final) {
        partial += v(i) * v(i);
        if (is_final) sums(i) = partial;
      });
  return score(sums);
}

double atomics(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector bins("bins", 3);
  const Kokkos::View<double*, Kokkos::MemoryTraits<Kokkos::Atomic>> atomic_bins = bins;
  Kokkos::parallel_for(
      n, KOKKOS_LAMBDA(int i) {
        Kokkos::atomic_add(&bins(i % 3), v(i) * v(0));
        atomic_bins(i % 2) -= v(i);
      });
  return score(bins);
}

double teams(const double* x, int n) {
  const Vector v = view_of(x, n);
  const Vector rows("rows", 4);
  const auto policy =
      Kokkos::TeamPolicy<>(4, Kokkos::AUTO).set_scratch_size(0, Kokkos::PerTeam(Scratch::shmem_size(n)));
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Team& team) {
        const Scratch scratch(team.team_scratch(0), n);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, n),
                             [&](int i) { scratch(i) = v(i) * v(team.league_rank()); });
        team.team_barrier();
        double row = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, n), [&](int i, double& sum) { sum += scratch(i) * scratch(n - 1 - i); }, row);
        Kokkos::single(Kokkos::PerTeam(team), [&] { rows(team.league_rank()) = 0.1 * row; });
      });
  return score(rows);
}

struct Model {
  Kokkos::View<const double*> weights;
  Kokkos::View<int*> order;
  double bias;
};

void applies(const Model& model, const Kokkos::View<const double**>& in, Vector out) {  // NOLINT(performance-*)
  Kokkos::parallel_for(
      out.size(),
      KOKKOS_LAMBDA(int i) { out(i) = (out(i) * model.bias) + (model.weights(model.order(i)) * in(i, 0) * in(i, 1)); });
}

void takes_views() {
  const Kokkos::View<int*> order("order", 3);
  for (int i = 0; i < 3; ++i) order(i) = 2 - i;
  const Model model{view_of(check::point.data(), 3), order, 0.5};
  const Kokkos::View<double**> in("in", 3, 2);
  std::copy_n(check::point.begin() + 3, 6, in.data());
  const Vector out = view_of(check::point.data() + 9, 3);
  Model d_model = ebb::zeros_like(model);
  auto d_in = ebb::zeros_like(Kokkos::View<const double**>(in));
  Vector d_out = ebb::zeros_like(out);
  check::that(model.weights(0) == check::point[0] && d_model.weights(0) == 0, "zeros_like leaves its model alone");
  d_out(0) = 1;
  ebb::gradient(applies)(model, in, out, &d_model, &d_in, &d_out);
  check::near(d_model.weights(2), in(0, 0) * in(0, 1), "the adjoint of a member");
  check::near(d_model.bias, check::point[9], "the adjoint beside it");
  check::near(d_in(0, 1), check::point[2] * in(0, 0), "the adjoint of a constant view");
  check::near(d_out(0), 0.5, "the adjoint of what the output held");
  Vector short_one("short", 2);
  check::throws([&] { ebb::gradient(applies)(model, in, out, nullptr, nullptr, &short_one); }, "different sizes");
}

void grows(Vector& v, int size) {
  const double first = v(0);
  Kokkos::resize(v, size);
  v(size - 1) += first * v(1);
}

double time_steps(const double* x, int n) {
  constexpr int cells = 300;
  Vector now("now", cells);
  Vector next("next", cells);
  const Kokkos::View<int*> places("places", cells);
  Kokkos::parallel_for(cells, KOKKOS_LAMBDA(int i) { now(i) = x[places(i) = (7 * i) % n]; });
  for (int step = 0; step < 300; ++step) {
    Kokkos::parallel_for(
        "step", Kokkos::RangePolicy<>(1, cells - 1), KOKKOS_LAMBDA(int i) {
          next(i) = now(i) + (0.1 * std::tanh(now(i - 1) + now(i + 1) - (2 * now(i))) * x[places(i)]);
        });
    Kokkos::fence();
    step % 2 == 0 ? std::swap(now, next) : Kokkos::deep_copy(now, next);
  }
  return now(20) * now(21);
}

void resizes_an_argument() {
  for (const int size : {2, 6}) {
    Vector v = view_of(check::point.data(), 4);
    Vector adjoint = ebb::zeros_like(v);
    auto context = ebb::split(grows).primal(v, size, &adjoint, nullptr);
    check::that(static_cast<int>(adjoint.size()) == size, "the adjoint has the new shape");
    adjoint(size - 1) = 1;
    context.propagate();
    check::that(adjoint.size() == 4, "the adjoint has its old shape back");
    check::near(adjoint(0), check::point[1], "its first entry");
    check::near(adjoint(1), check::point[0] + (size == 2 ? 1 : 0), "its second entry");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  CHECK_MODES(copies);
  CHECK_MODES(resizes);
  CHECK_MODES(policies);
  CHECK_MODES(reductions);
  CHECK_MODES(scans);
  CHECK_MODES(atomics);
  CHECK_MODES(teams);
  CHECK_MODES(time_steps);
  check::fits(DERIVATIVES(time_steps), 8);
  takes_views();
  resizes_an_argument();
  return check::failures;
}
