// Runs one body through every kind of tape, and compares it with finite differences.
#pragma once

#include <ebb/tape.hpp>
#include <vector>

#include "expect.hpp"

struct Reused : ebb::TapeOptions {
  static constexpr bool reuses_indices = true;
};
struct Primals : ebb::TapeOptions {
  static constexpr bool stores_primals = true;
};
struct Everything : ebb::TapeOptions {
  static constexpr bool reuses_indices = true;
  static constexpr bool stores_primals = true;
  static constexpr int width = 2;
};
struct Single : ebb::TapeOptions {
  using Value = float;
};
struct Second : ebb::TapeOptions {
  using Value = ebb::Dual<double>;
};

namespace check {

using Numbers = std::vector<double>;

inline Numbers moved(Numbers x, std::size_t i, double step) {
  x[i] += step;
  return x;
}

/// Extrapolated central differences.
template <class F>
Numbers slopes(const F& f, const Numbers& x, double step = 0x1p-12) {
  Numbers all;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto quotient = [&](double h) { return (f(moved(x, i, h)) - f(moved(x, i, -h))) / (2 * h); };
    all.push_back(((4 * quotient(step)) - quotient(2 * step)) / 3);
  }
  return all;
}

/// Lane k carries k + 1 times as much as the first.
template <class Lanes>
void seed(Lanes& lanes, double amount) {
  lanes = amount;
}
template <class T, std::size_t Width>
void seed(std::array<T, Width>& lanes, double amount) {
  for (std::size_t k = 0; k < Width; ++k) lanes[k] = amount * static_cast<double>(k + 1);
}

template <class Lanes>
void near_in_lanes(const Lanes& got, double expected, const char* what, double tolerance, int line) {
  near(static_cast<double>(got), expected, what, tolerance, line);
}
template <class T, std::size_t Width>
void near_in_lanes(const std::array<T, Width>& got, double expected, const char* what, double tolerance, int line) {
  for (std::size_t k = 0; k < Width; ++k) near(got[k], expected * static_cast<double>(k + 1), what, tolerance, line);
}

/// A recording of `f(x)`, for a vector x.
template <class Options>
struct Recorded {
  using Tape = ebb::BasicTape<Options>;
  using Real = ebb::BasicReal<Options>;

  template <class F, class Values>
  Recorded(const F& f, const Values& at) {
    std::vector<Real> x;
    for (const auto& value : at) inputs.push_back(tape.input(x.emplace_back(value)));
    Real y = f(x);
    output = tape.output(y);
    value = y.value();
  }

  /// In reverse, twice over, and then forwards.
  void expect(const Numbers& gradient, const char* what, double tolerance, int line) {
    tape.clear_adjoints();
    for (const double part : {0.25, 0.75}) {
      seed(tape.adjoint(output), part);
      tape.reverse();
    }
    double along = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      near_in_lanes(tape.adjoint(inputs[i]), gradient[i], what, tolerance, line);
      seed(tape.tangent(inputs[i]), 1 / (1 + static_cast<double>(i)));
      along += gradient[i] / (1 + static_cast<double>(i));
    }
    tape.forward();
    near_in_lanes(tape.tangent(output), along, what, tolerance, line);
  }

  Tape tape;
  std::vector<typename Tape::Handle> inputs;
  typename Tape::Handle output;
  typename Options::Value value{};
};

/// The new point must take the same branches.
template <class Options, class F>
void on_tape(const char* name, const F& f, const Numbers& x, double tolerance = 1e-8, int line = __builtin_LINE()) {
  Recorded<Options> recorded(f, x);
  near(static_cast<double>(recorded.value), f(x), name, tolerance, line);
  recorded.expect(slopes(f, x), name, tolerance, line);
  if constexpr (Options::stores_primals) {
    Numbers other = x;
    for (std::size_t i = 0; i < x.size(); ++i) recorded.tape.set_value(recorded.inputs[i], other[i] *= 1.002);
    recorded.tape.replay();
    near(recorded.tape.value(recorded.output), f(other), name, 1e-13, line);
    recorded.expect(slopes(f, other), name, tolerance, line);
  }
}

template <class F>
double tangent(const F& f, const Numbers& at, std::size_t i) {
  std::vector<ebb::Dual<double>> x(at.begin(), at.end());
  x[i].tangent() = 1;
  return ebb::Dual<double>(f(x)).tangent();
}

/// A tape of dual numbers gives the Hessian column by column.
template <class F>
void second_order(const char* name, const F& f, const Numbers& x, int line = __builtin_LINE()) {
  const Numbers gradient = slopes(f, x);
  for (std::size_t column = 0; column < x.size(); ++column) {
    near(tangent(f, x, column), gradient[column], name, 1e-8, line);
    const Numbers expected = slopes([&](const Numbers& at) { return tangent(f, at, column); }, x);
    std::vector<ebb::Dual<double>> duals(x.begin(), x.end());
    duals[column].tangent() = 1;
    Recorded<Second> recorded(f, duals);
    recorded.tape.adjoint(recorded.output) = 1;
    recorded.tape.reverse();
    for (std::size_t i = 0; i < x.size(); ++i)
      near(recorded.tape.adjoint(recorded.inputs[i]).tangent(), expected[i], name, 1e-7, line);
  }
}

template <class F>
void on_all_tapes(const char* name, const F& f, const Numbers& x, int line = __builtin_LINE()) {
  on_tape<ebb::TapeOptions>(name, f, x, 1e-8, line);
  on_tape<Reused>(name, f, x, 1e-8, line);
  on_tape<Primals>(name, f, x, 1e-8, line);
  on_tape<Everything>(name, f, x, 1e-8, line);
  on_tape<Single>(name, f, x, 1e-3, line);
  second_order(name, f, x, line);
}

}  // namespace check

/// For `template <class T> T f(const std::vector<T>& x)`.
#define GENERIC(f) [](const auto& x) { return f(x); }
