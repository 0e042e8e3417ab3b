// Runs one body that communicates through both engines, and compares them with finite differences of the sum of all
// ranks' results. Without the plugin, only the tape runs.
#pragma once

#include <ebb/ebb.hpp>
#include <ebb/mpi.hpp>

#include "tapes.hpp"

constexpr int inputs = 4;  ///< On each rank.
constexpr int most_ranks = 4;

/// Where a body runs, and which of its forms.
struct World {
  int rank;
  int size;
  int variant;

  [[nodiscard]] int next() const { return (rank + 1) % size; }
  [[nodiscard]] int previous() const { return (rank + size - 1) % size; }
  [[nodiscard]] int last() const { return size - 1; }
};

using ebb::mpi::datatype;

/// Gives each entry and each rank a weight of its own.
template <class T>
T score(const T* y, int count, World world) {
  T sum = 0;
  for (int i = 0; i < count; ++i) sum += sin(y[i] + (0.3 * i) + (0.7 * world.rank));
  return sum;
}

namespace check {

struct Session {
  Session() { MPI_Init(nullptr, nullptr); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { MPI_Finalize(); }
};

inline World world(int variant = 0) {
  World made{0, 0, variant};
  MPI_Comm_rank(MPI_COMM_WORLD, &made.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &made.size);
  return made;
}

inline double total(double mine) {
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return mine;
}

/// No two are close, on any ranks.
inline Numbers own_point(int rank, double factor = 1) {
  Numbers x(inputs);
  for (int i = 0; i < inputs; ++i) x[i] = factor * (0.5 + (((7 * ((rank * inputs) + i)) + 3) % 17) / 16.0);
  return x;
}

inline double direction(int rank, int i) { return 1 / (1.0 + i + (2 * rank)); }

/// This rank's part of the gradient.
template <class F>
Numbers own_slopes(const F& f, const Numbers& x, World at) {
  Numbers mine;
  for (int rank = 0; rank < at.size; ++rank) {
    const Numbers part =
        slopes([&](const Numbers& changed) { return total(f((rank == at.rank ? changed : x).data(), at)); }, x);
    if (rank == at.rank) mine = part;
  }
  return mine;
}

struct Expected {
  std::string name;
  int line;
  double value;
  Numbers gradient;
  double along = 0;

  template <class F>
  Expected(const char* body, int at_line, const F& f, const Numbers& x, World at)
      : name(body + (", variant " + std::to_string(at.variant))),
        line(at_line),
        value(f(x.data(), at)),
        gradient(own_slopes(f, x, at)) {
    for (int i = 0; i < inputs; ++i) along += gradient[i] * direction(at.rank, i);
    along = total(along);
  }

  void compare(double got, double expected, const char* what, double tolerance = 1e-8) const {
    near(got, expected, (name + ": " + what).c_str(), tolerance, line);
  }

  void compare(const Numbers& got, const char* what) const {
    for (int i = 0; i < inputs; ++i) compare(got[i], gradient[i], what);
  }
};

template <class Options>
void expect_sweeps(Recorded<Options>& recorded, const Expected& expected, World at) {
  auto& tape = recorded.tape;
  constexpr int last = Options::width - 1;
  tape.clear_adjoints();
  for (const double part : {0.25, 0.75}) {
    seed(tape.adjoint(recorded.output), part);
    tape.reverse();
  }
  for (int i = 0; i < inputs; ++i) {
    near_in_lanes(tape.adjoint(recorded.inputs[i]), expected.gradient[i], expected.name.c_str(), 1e-8, expected.line);
    seed(tape.tangent(recorded.inputs[i]), direction(at.rank, i));
  }
  tape.forward();
  expected.compare(total(ebb::detail::maths::lane(tape.tangent(recorded.output), last)), expected.along * (1 + last),
                   "the tape's tangent");
}

template <class F>
Numbers taped_gradient(const F& on_vector, const Numbers& x) {
  Recorded<ebb::TapeOptions> recorded(on_vector, x);
  recorded.tape.adjoint(recorded.output) = 1;
  recorded.tape.reverse();
  Numbers gradient;
  for (const auto input : recorded.inputs) gradient.push_back(recorded.tape.adjoint(input));
  return gradient;
}

template <class F>
void second_order_on_ranks(const F& on_vector, const Expected& expected, const Numbers& x, World at) {
  std::vector<ebb::Dual<double>> duals;
  constexpr double step = 1e-5;
  std::array<Numbers, 2> sides{x, x};
  for (int i = 0; i < inputs; ++i) {
    duals.emplace_back(x[i], direction(at.rank, i));
    sides[0][i] += step * direction(at.rank, i);
    sides[1][i] -= step * direction(at.rank, i);
  }
  expected.compare(total(on_vector(duals).tangent()), expected.along, "a dual's tangent");
  for (Numbers& side : sides) side = taped_gradient(on_vector, side);
  Recorded<Second> recorded(on_vector, duals);
  recorded.tape.adjoint(recorded.output) = 1;
  recorded.tape.reverse();
  for (int i = 0; i < inputs; ++i)
    expected.compare(recorded.tape.adjoint(recorded.inputs[i]).tangent(), (sides[0][i] - sides[1][i]) / (2 * step),
                     "a second derivative", 1e-5);
}

template <class F>
void taped_on_ranks(const F& f, const Expected& expected, World at) {
  const auto on_vector = [&](const auto& x) { return f(x.data(), at); };
  const Numbers x = own_point(at.rank);
  {
    Recorded<ebb::TapeOptions> recorded(on_vector, x);
    expected.compare(recorded.value, expected.value, "the tape's value", 1e-13);
    expect_sweeps(recorded, expected, at);
    recorded.tape.pause();
    const std::size_t bytes = recorded.tape.statistics().bytes;
    const ebb::Real paused = on_vector(std::vector<ebb::Real>(x.begin(), x.end()));
    expected.compare(paused.value(), expected.value, "a paused tape's value", 1e-13);
    that(recorded.tape.statistics().bytes == bytes, "a paused tape keeps nothing", expected.line);
  }
  second_order_on_ranks(on_vector, expected, x, at);
  // Recorded at another rank's point, so that other ranks win a maximum after the replay.
  Recorded<Everything> recorded(on_vector, own_point(at.rank + 1, 1.1));
  for (int i = 0; i < inputs; ++i) recorded.tape.set_value(recorded.inputs[i], x[i]);
  recorded.tape.replay();
  expected.compare(recorded.tape.value(recorded.output), expected.value, "a replayed value", 1e-13);
  expect_sweeps(recorded, expected, at);
}

struct Compiled {
  double (*gradient)(const double*, World, double*, World*) = nullptr;
  ebb::ValueAndTangent<double> (*jvp)(const double*, World, const double*, const World*) = nullptr;
  ebb::ValueAndContext<double> (*primal)(const double*, World, double*, World*) = nullptr;
};

inline void compiled_on_ranks(const Compiled& of, const Expected& expected, World at) {
  Numbers x = own_point(at.rank);
  Numbers found(inputs);
  expected.compare(of.gradient(x.data(), at, found.data(), nullptr), expected.value, "the value", 1e-13);
  expected.compare(found, "the gradient");
  for (int i = 0; i < inputs; ++i) found[i] = direction(at.rank, i);
  expected.compare(total(of.jvp(x.data(), at, found.data(), nullptr).tangent), expected.along, "the tangent");
  // Even ranks want no adjoint, and the others' stay right.
  found.assign(inputs, 0);
  auto [value, context] = of.primal(x.data(), at, at.rank % 2 == 0 ? nullptr : found.data(), nullptr);
  x.assign(inputs, -1);
  context.propagate(0.25);
  context.propagate(0.75);
  if (at.rank % 2 != 0) expected.compare(found, "a context's adjoint");
}

template <class F>
void on_ranks(const char* name, const F& f, const Compiled& compiled, int variants, int line = __builtin_LINE()) {
  for (int variant = 0; variant < variants; ++variant) {
    const World at = world(variant);
    const Expected expected(name, line, f, own_point(at.rank), at);
    taped_on_ranks(f, expected, at);
    if (compiled.gradient) compiled_on_ranks(compiled, expected, at);
  }
}

inline void compiled_on_ranks(const char* name, double (*f)(const double*, World), const Compiled& compiled,
                              int variants, int line = __builtin_LINE()) {
  for (int variant = 0; variant < variants; ++variant) {
    const World at = world(variant);
    compiled_on_ranks(compiled, Expected(name, line, f, own_point(at.rank), at), at);
  }
}

}  // namespace check

#if __has_cpp_attribute(ebb_plugin) || defined(__clang_analyzer__)
#define COMPILED(f) \
  check::Compiled { ebb::gradient(f, "x"), ebb::jvp(f, "x"), ebb::split(f, "x").primal }
#else
#define COMPILED(f) \
  check::Compiled {}
#endif

/// For `template <class T> T f(const T* x, World world)`.
#define CHECK_ON_RANKS(f, variants) \
  check::on_ranks(#f, [](const auto* x, World at) { return f(x, at); }, COMPILED(f<double>), variants)

/// For `double f(const double* x, World world)`, which the tape cannot run.
#define CHECK_COMPILED_ON_RANKS(f, variants) check::compiled_on_ranks(#f, f, COMPILED(f), variants)
