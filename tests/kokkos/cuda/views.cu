// Views in device memory, as local variables and as arguments, in every mode.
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
  // This number is zero, but its derivative is not.
  Kokkos::deep_copy(Kokkos::subview(right, Kokkos::ALL, 0), x[3] - check::point[3]);
  const auto mirror = Kokkos::create_mirror_view(right);
  Kokkos::deep_copy(mirror, right);
  mirror(3, 1) *= mirror(0, 0) + mirror(1, 2);
  Kokkos::deep_copy(right, mirror);
  double last = 0;
  Kokkos::deep_copy(last, scalar);
  return score(Kokkos::subview(right, Kokkos::ALL, 1)) * last * (mirror(0, 1) + score(Vector("empty", 0)));
}

double resizes(const double* x, int n) {
  Vector v = view_of(x, n);
  Kokkos::View<double**> table("table", 3, 4);
  Kokkos::parallel_for(n, KOKKOS_LAMBDA(int i) { table(i / 4, i % 4) = v(i) * v((i + 1) % 12); });
  Kokkos::resize(table, 5, 2);
  Kokkos::resize(v, n + 1);
  const double kept = score(v) * score(Kokkos::subview(table, Kokkos::ALL, 1));
  Kokkos::realloc(v, n + 1);  // With the same size, it only clears the entries.
  const double cleared = score(v);
  Kokkos::realloc(v, 3);
  return kept + cleared + score(v);
}

double time_steps(const double* x, int n) {
  Vector now = view_of(x, n);
  Vector next("next", n);
  for (int step = 0; step < 4; ++step) {
    Kokkos::parallel_for(
        "step", Kokkos::RangePolicy<>(1, n - 1),
        KOKKOS_LAMBDA(int i) { next(i) = now(i) + (0.1 * tanh(now(i - 1) + now(i + 1) - (2 * now(i)))); });
    step % 2 == 0 ? std::swap(now, next) : Kokkos::deep_copy(now, next);
  }
  return score(now);
}

double on_a_stream(const double* x, int n) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  double total = 0;
  {
    const Kokkos::Cuda space(stream);
    Kokkos::fence();  // Kokkos has prepared the space on the default stream, for which this one does not wait.
    const Vector v(Kokkos::view_alloc(space, "v"), n);
    const Vector w(Kokkos::view_alloc(space, "w"), n);
    Kokkos::deep_copy(space, v, Kokkos::View<const double*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(x, n));
    Kokkos::deep_copy(space, w, x[0]);
    const Kokkos::RangePolicy<> all(space, 0, n);
    Kokkos::parallel_for(all, KOKKOS_LAMBDA(int i) { w(i) *= v(i); });
    Kokkos::parallel_reduce(all, KOKKOS_LAMBDA(int i, double& sum) { sum += sin(w(i)); }, total);
  }
  cudaStreamDestroy(stream);
  return total;
}

struct Cell {
  double weight;
  int source;
};

struct Model {
  Kokkos::View<Cell*> cells;
  Kokkos::View<const double*> scales;
  double bias;
};

void applies(const Model& model, const Kokkos::View<const double*>& in, Vector out) {  // NOLINT(performance-*)
  Kokkos::parallel_for(
      out.size(), KOKKOS_LAMBDA(int i) {
        out(i) = (out(i) * model.bias) + (model.cells(i).weight * model.scales(i) * in(model.cells(i).source));
      });
}

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

void takes_views() {
  const double* x = check::point.data();
  const Kokkos::View<Cell*> cells("cells", 3);
  Kokkos::parallel_for(3, KOKKOS_LAMBDA(int i) { cells(i) = {2.0 + i, 2 - i}; });
  const Model model{cells, view_of(x, 3), 0.5};
  const Kokkos::View<const double*> in = view_of(x + 3, 3);
  const Vector out = view_of(x + 9, 3);
  Model d_model = ebb::zeros_like(model);
  Vector d_in = ebb::zeros_like(in);
  Vector d_out = ebb::zeros_like(out);
  check::that(on_host(model.scales)(0) == x[0] && on_host(d_model.scales)(0) == 0, "zeros_like leaves its model alone");
  check::that(on_host(d_model.cells)(0).weight == 0 && on_host(d_model.cells)(0).source == 2, "and keeps integers");
  Kokkos::deep_copy(Kokkos::subview(d_out, 0), 1.0);
  ebb::gradient(applies)(model, in, out, &d_model, &d_in, &d_out);
  check::near(on_host(d_model.cells)(0).weight, x[0] * x[5], "the adjoint of an entry's member");
  check::near(on_host(d_model.scales)(0), 2 * x[5], "the adjoint of a member");
  check::near(d_model.bias, x[9], "the adjoint beside it");
  check::near(on_host(d_in)(2), 2 * x[0], "the adjoint of a constant view");
  check::near(on_host(d_out)(0), 0.5, "the adjoint of what the output held");
  ebb::gradient(applies)(model, in, out, nullptr, &d_in, &d_out);
  check::near(on_host(d_in)(2), 3 * x[0], "an adjoint beside a null one");
  Vector short_one("short", 2);
  check::throws([&] { ebb::gradient(applies)(model, in, out, nullptr, nullptr, &short_one); }, "different sizes");
}

void grows(Vector& v) { Kokkos::resize(v, 5); }

void resizes_an_argument() {
  Vector v = view_of(check::point.data(), 4);
  Vector adjoint = ebb::zeros_like(v);
  check::throws([&] { ebb::split(grows).primal(v, &adjoint).propagate(); }, "pass a view in Kokkos::HostSpace");
}

}  // namespace

int main(int argc, char** argv) {
  check::needs_gpu();
  const Kokkos::ScopeGuard kokkos(argc, argv);
  CHECK_MODES(copies);
  CHECK_MODES(resizes);
  CHECK_MODES(time_steps);
  CHECK_MODES(on_a_stream);
  takes_views();
  resizes_an_argument();
  return check::failures;
}
