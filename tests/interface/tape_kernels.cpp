// Compiled kernels as single entries on the tape.
#include <ebb/ebb.hpp>

#include "../support/tapes.hpp"

namespace {

double weighted_norm(const double* x, int n, double weight) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i] * x[i];
  return weight * std::sqrt(sum);
}

void smooth(std::vector<double>& u, const std::array<double, 2>& rates, const std::vector<double>& source,
            double& change) {
  for (std::size_t i = 1; i < u.size(); ++i) {
    change += u[i] * u[i - 1];
    u[i] += rates[i % 2] * std::sin(u[i - 1]) * source[i];
  }
}

const std::vector<double> source = {1, 2, 3, 4};

template <class T, class Smooth, class Norm>
T model(const std::vector<T>& x, const Smooth& call_smooth, const Norm& call_norm) {
  std::vector<T> u = x;
  T change = 0;
  call_smooth(u, std::array<T, 2>{x[0] * x[1], 0.5}, source, change);
  return call_norm(u, x[2] * change) * u[1];
}

double plain(const check::Numbers& x) {
  return model(x, smooth, [](const auto& u, double weight) { return weighted_norm(u.data(), 3, weight); });
}

template <class Options>
void calls_kernels() {
  using Real = ebb::BasicReal<Options>;
  check::Numbers point = {0.4, 0.9, 1.2, 0.5};
  check::Recorded<Options> recorded([](const auto& x) { return x[0]; }, point);
  auto& tape = recorded.tape;
  tape.reset();
  std::vector<Real> x(point.begin(), point.end());
  for (std::size_t i = 0; i < x.size(); ++i) recorded.inputs[i] = tape.input(x[i]);
  // A file that another compiler builds would be given this pointer.
  ebb::ValueAndContext<double> (*norm)(const double*, int, double, double*, int*, double*) =
      ebb::split(weighted_norm).primal;
  Real y = model(x, tape.call(ebb::split(smooth)),
                 [&](const auto& u, const auto& weight) { return tape.call(norm)(ebb::Span(u.data(), 3), 3, weight); });
  recorded.output = tape.output(y);
  check::near(y.value(), plain(point), "the kernels' value");
  check::that(tape.statistics().externals == 2, "one entry for each call");
  recorded.expect(check::slopes(plain, point), "the kernels' slope", 1e-8, __LINE__);
  if constexpr (Options::stores_primals) {
    tape.set_value(x[1], point[1] = 0.2);
    tape.replay();
    recorded.expect(check::slopes(plain, point), "the kernels' slope at a new point", 1e-8, __LINE__);
  }
  check::throws([&] { tape.call(ebb::split(smooth))(x, x, source, y); }, "differ in size");
  check::throws([&] { tape.call(ebb::split(smooth))(x, ebb::Span(x.data(), 2), source, y); }, "overlaps another");
}

double dot(const double* x, const double* weights, int& calls) { return ++calls * ((x[0] * weights[0]) + x[1]); }

struct Replaying : ebb::TapeOptions {
  static constexpr bool stores_primals = true;
};

/// The point is zero, where the kernel's value does not show its weights.
void replays_other_arguments() {
  ebb::BasicTape<Replaying> tape;
  std::vector<ebb::BasicReal<Replaying>> x(2);
  for (auto& input : x) tape.input(input);
  double weight = 3;
  int calls = 0;
  auto y = tape.call(ebb::split(dot))(x, &weight, calls);
  tape.output(y);
  check::that(calls == 1, "the kernel writes to the caller's variable");
  for (const double point : {2, 4}) {
    tape.set_value(x[0], point);
    tape.replay();
    check::near(tape.value(y), 3 * point, "a replay starts from the arguments of the recording");
    tape.clear_adjoints();
    tape.adjoint(y) = 1;
    tape.reverse();
    check::near(tape.adjoint(x[0]), 3, "its slope");
  }
  weight = 5;
  check::throws([&] { tape.replay(); }, "memory that an argument points to has changed");
}

}  // namespace

int main() {
  replays_other_arguments();
  calls_kernels<ebb::TapeOptions>();
  calls_kernels<Everything>();
  return check::failures;
}
