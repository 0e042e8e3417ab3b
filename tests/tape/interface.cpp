#include <thread>

#include "../support/tapes.hpp"

namespace {

template <class Options>
struct Fixture {
  using Real = ebb::BasicReal<Options>;

  Fixture() { tape.input(x); }

  /// The derivative of y in x, by a whole sweep.
  double slope(Real y) {
    tape.clear_adjoints();
    tape.adjoint(tape.output(y)) = 1;
    tape.reverse();
    return tape.adjoint(x);
  }

  ebb::BasicTape<Options> tape;
  Real x = 3;
};

template <class Options>
void keeps_ends_apart() {
  Fixture<Options> f;
  const typename ebb::BasicTape<Options>::Handle input = f.x;
  auto first = f.x;
  auto second = f.x;
  decltype(first) constant = 7;
  f.x = f.x * f.x;
  for (auto* y : {&first, &second, &constant, &f.x}) f.tape.output(*y);
  for (auto* y : {&first, &second, &constant, &f.x}) f.tape.adjoint(*y) = 1;
  f.tape.reverse();
  check::near(f.tape.adjoint(input), 8, "the sum of four outputs' slopes");
  check::near(f.tape.adjoint(first), 0, "a consumed seed");
}

template <class Options>
void pauses() {
  Fixture<Options> f;
  f.tape.pause();
  const ebb::BasicReal<Options> frozen = f.x * f.x;
  check::that(!f.tape.is_recording() && !frozen.is_active() && f.tape.statistics().statements == 1, "a pause");
  f.tape.resume();
  check::near(f.slope(frozen * f.x), 9, "the slope after a pause");
}

/// Each sample is reversed and cut off. The shared part is reversed once, although its variable has gone.
template <class Options>
void sweeps_between_positions() {
  using Real = ebb::BasicReal<Options>;
  Fixture<Options> f;
  Real shared = f.x * f.x;
  const auto middle = f.tape.position();
  const std::size_t statements = f.tape.statistics().statements;
  for (int sample = 1; sample <= 3; ++sample) {
    Real term = sample < 3 ? Real(sample * shared * shared) : Real(5 * f.x);
    if (sample == 2) shared = 0;
    for (int i = 0; i < 4; ++i) term = term * 2 - term;
    const auto end = f.tape.output(term);
    for (const double half : {0.5, 0.5}) {
      f.tape.adjoint(end) = half;
      f.tape.reverse(f.tape.position(), middle);
    }
    const auto late = f.tape.position();
    f.tape.reset(middle);
    check::throws([&] { f.slope(term * f.x); }, "reset or preaccumulated");
    check::throws([&] { f.tape.adjoint(end); }, "was reset");
    check::throws([&] { f.tape.reverse(late, middle); }, "this position");
  }
  check::that(f.tape.statistics().statements == statements, "the samples are gone");
  f.tape.reverse();
  check::near(f.tape.adjoint(f.x), (3 * 4 * 27) + 5, "the sum of the samples' slopes");

  Real y = f.x * f.x;
  const auto half_way = f.tape.position();
  y = y * y;
  f.tape.output(y);
  f.tape.tangent(f.x) = 1;
  f.tape.forward(f.tape.start(), half_way);
  f.tape.forward(half_way, f.tape.position());
  check::near(f.tape.tangent(y), 4 * 27, "a forward sweep in two parts");
}

template <class Options>
void spans_chunks() {
  Fixture<Options> f;
  constexpr int steps = 200000;
  ebb::BasicReal<Options> sum = 0;
  for (int i = 0; i < steps; ++i) sum += f.x * f.x;
  check::near(f.slope(sum), 6.0 * steps, "a long sum");
  if (!Options::stores_primals) check::that(f.tape.statistics().bytes < std::size_t{27} * steps, "26 bytes a step");
  f.tape.tangent(f.x) = 1;
  f.tape.output(sum);
  f.tape.forward();
  check::near(f.tape.tangent(sum), 6.0 * steps, "a long sum, forwards");
  const ebb::TapeStatistics statistics = f.tape.statistics();
  check::that(statistics.statements == steps + 3, "one statement a step");
  check::that(Options::reuses_indices ? statistics.indices < 10 : statistics.indices == steps + 3, "the indices");
}

template <class Options>
void preaccumulates() {
  using Real = ebb::BasicReal<Options>;
  const auto f = [](const auto& x, auto&& before, auto&& after) {
    using T = std::decay_t<decltype(x[0])>;
    std::vector<T> state(300);
    for (std::size_t i = 0; i < state.size(); ++i) state[i] = x[i % 2] * (1 + (0.001 * static_cast<double>(i)));
    T untouched = x[0] * x[1];
    before();
    T sum = 0;
    for (T& entry : state) sum += entry = sin(entry) / 300;
    std::array<T, 2> pair{sum * state[0], state[1]};
    for (int i = 0; i < 2000; ++i) pair[0] = pair[0] * 0.999 + cos(pair[1]) * 0.001;
    state.clear();
    after(sum, pair, untouched);
    return T(sum * pair[0] + pair[1] * untouched);
  };
  const check::Numbers point = {0.4, 0.7};
  ebb::BasicTape<Options> tape;
  std::vector<Real> x(point.begin(), point.end());
  for (Real& entry : x) tape.input(entry);
  auto from = tape.start();
  Real y = f(x, [&] { from = tape.position(); }, [&](auto&... results) { tape.preaccumulate(from, results...); });
  tape.adjoint(tape.output(y)) = 1;
  tape.reverse();
  const auto gradient = check::slopes([&](const auto& at) { return f(at, [] {}, [](auto&...) {}); }, point);
  for (int i = 0; i < 2; ++i) check::near(tape.adjoint(x[i]), gradient[i], "a preaccumulated slope", 1e-9);
  if (Options::stores_primals) return;
  check::that(tape.statistics().statements < 320, "the region has shrunk");

  from = tape.position();
  const Real forgotten = x[0] * x[1];
  Real kept = forgotten * forgotten;
  tape.preaccumulate(from, kept);
  check::throws([&] { y = kept * forgotten; }, "preaccumulated");
  tape.input(y = 1);
  check::throws([&] { tape.preaccumulate(from, kept); }, "interface.cpp:");
}

/// y = (a b, a + b). It owns the point, and counts its copies through a shared pointer.
struct ProductAndSum {
  std::shared_ptr<int> owned;
  double a = 0;
  double b = 0;

  void primal(const double* x, double* y) {
    a = x[0], b = x[1];
    y[0] = a * b, y[1] = a + b;
  }
  void reverse(const double* dy, double* dx) const { dx[0] = (dy[0] * b) + dy[1], dx[1] = (dy[0] * a) + dy[1]; }
};

struct WithForward : ProductAndSum {
  void forward(const double* dx, double* dy) const { dy[0] = (dx[0] * b) + (a * dx[1]), dy[1] = dx[0] + dx[1]; }
};

template <class Options>
void calls_external_functions() {
  const auto owned = std::make_shared<int>();
  const auto plain = [](const check::Numbers& x) { return std::sin(x[0]) * x[1] * x[0] / (std::sin(x[0]) + x[1]); };
  ebb::BasicTape<Options> tape;
  std::array<ebb::BasicReal<Options>, 2> x{0.4, 0.7};
  for (auto& entry : x) tape.input(entry);
  decltype(x) state{sin(x[0]), x[1]};
  tape.external(WithForward{{owned}}, state, ebb::Span(state.data(), 2));
  ebb::BasicReal<Options> y = state[0] * x[0] / state[1];
  tape.output(y);
  const auto expect = [&](const check::Numbers& at) {
    const auto gradient = check::slopes(plain, at);
    tape.clear_adjoints();
    check::seed(tape.adjoint(y), 1);
    check::seed(tape.tangent(x[1]), 1);
    tape.reverse();
    tape.forward();
    check::near_in_lanes(tape.adjoint(x[0]), gradient[0], "an external's adjoint", 1e-9, __LINE__);
    check::near_in_lanes(tape.tangent(y), gradient[1], "an external's tangent", 1e-9, __LINE__);
  };
  expect({0.4, 0.7});
  if constexpr (Options::stores_primals) {
    tape.set_value(x[0], 0.9);
    tape.replay();
    expect({0.9, 0.7});
  }
  check::that(owned.use_count() == 2 && tape.statistics().externals == 1, "the tape owns the function");
  tape.external(ProductAndSum{}, x, state);
  check::throws([&] { tape.forward(); }, "give it a member forward");
  tape.reset();
  check::that(owned.use_count() == 1, "a reset destroys the function");
}

template <class Options>
void reports_changed_branches() {
  Fixture<Options> f;
  const int line = __LINE__ + 1;
  ebb::BasicReal<Options> y = f.x * f.x < 10 ? f.x * 2 : f.x * 5;
  y *= max(f.x, 2.5) * static_cast<int>(f.x / 2);
  f.tape.output(y);
  f.tape.set_value(f.x, 2.25);
  check::throws([&] { f.tape.reverse(); }, "call replay");
  f.tape.replay();
  check::near(f.tape.value(y), 4.5 * 2.5, "max takes no branch");
  f.tape.set_value(f.x, 3.5);
  check::throws([&] { f.tape.replay(); }, ("interface.cpp:" + std::to_string(line) + ": this test").c_str());
  check::throws([&] { f.tape.reverse(); }, "out of date");
  f.tape.set_value(f.x, 1);
  check::throws([&] { f.tape.replay(); }, "conversion to an integer");
  f.tape.set_value(f.x, 3.125);
  f.tape.replay();
  f.tape.adjoint(y) = 1;
  f.tape.reverse();
  check::near(f.tape.adjoint(f.x), 12.5, "the slope after a failed replay");
}

template <class Options>
void reports_misuse() {
  using Real = ebb::BasicReal<Options>;
  Fixture<Options> f;
  Real square = f.x * f.x;
  check::throws([&] { f.tape.adjoint(Real(2)); }, "never recorded");
  check::throws([&] { f.tape.adjoint(square); }, "never recorded");
  {
    Fixture<Options> inner;
    check::throws([&] { inner.slope(inner.x * square); }, "another tape");
    check::throws([&] { inner.tape.adjoint(f.x); }, "another tape");
    check::near(inner.slope(inner.x * inner.x * inner.x), 27, "the newer tape records");
  }
  std::thread([&] { check::throws([&] { return Real(square * 2); }, "another thread"); }).join();
  check::near(f.slope(square * square), 108, "the older tape records again");
  f.tape.reset();
  check::throws([&] { f.tape.output(square); }, "was reset");
  f.tape.input(f.x);
  square = square.value();
  check::near(f.slope(square * f.x), 9, "the slope after a reset");
}

template <bool Reuses>
struct Narrow : ebb::TapeOptions {
  using Index = std::uint8_t;
  static constexpr bool reuses_indices = Reuses;
};

template <bool Reuses>
void reports_overflow() {
  Fixture<Narrow<Reuses>> f;
  ebb::BasicReal<Narrow<Reuses>> y = f.x * f.x;
  f.tape.output(y);
  std::vector<decltype(y)> all;
  for (int attempt = 0; attempt < 3; ++attempt)
    check::throws([&] { std::generate_n(std::back_inserter(all), 300, [&] { return y * y; }); }, "run out of indices");
  check::that(all.size() > 250, "nearly all indices were used");
  f.tape.adjoint(y) = 1;
  f.tape.reverse();
  check::near(f.tape.adjoint(f.x), 6, "the slope of what fitted");
}

/// The tapes outlive their threads.
template <class Options>
void records_on_each_thread() {
  std::array<std::unique_ptr<Fixture<Options>>, 4> fixtures;
  std::array<typename ebb::BasicTape<Options>::Handle, 4> outputs;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int k = 0; k < 4; ++k)
    threads.emplace_back([&, k] {
      Fixture<Options>& f = *(fixtures[k] = std::make_unique<Fixture<Options>>());
      ebb::BasicReal<Options> sum = 0;
      for (int i = 0; i < 10000; ++i) sum += k * f.x * f.x;
      outputs[k] = f.tape.output(sum);
    });
  for (int k = 0; k < 4; ++k) {
    threads[k].join();
    fixtures[k]->tape.adjoint(outputs[k]) = 1;
    fixtures[k]->tape.reverse();
    check::near(fixtures[k]->tape.adjoint(fixtures[k]->x), 60000.0 * k, "a thread's slope");
  }
}

template <class Options>
void check_all() {
  keeps_ends_apart<Options>();
  pauses<Options>();
  sweeps_between_positions<Options>();
  spans_chunks<Options>();
  preaccumulates<Options>();
  calls_external_functions<Options>();
  reports_misuse<Options>();
  records_on_each_thread<Options>();
  if constexpr (Options::stores_primals) reports_changed_branches<Options>();
  ebb::BasicTape<Options>::release_memory();
}

struct ReusedPrimals : Reused {
  static constexpr bool stores_primals = true;
};

}  // namespace

int main() {
  check_all<ebb::TapeOptions>();
  check_all<Reused>();
  check_all<Primals>();
  check_all<ReusedPrimals>();
  calls_external_functions<Everything>();
  reports_overflow<false>();
  reports_overflow<true>();
  return check::failures;
}
