// What a generated program needs, and the comparison of its derivatives with dual numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <ebb/ebb.hpp>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

#include "dual.hpp"

namespace random_programs {

using std::atan, std::cos, std::exp, std::fabs, std::sin, std::sqrt;

template <class D, class F>
struct Record {
  F f;
  int k;
  D d;
};

/// Small enough to travel in one register.
template <class F>
struct Small {
  F f;
  int k;
};

struct Thrown {};

/// A program takes `x` and `y` of this length, and the length itself. It writes `y`.
constexpr int size = 5;
template <class T>
using Array = std::array<T, size>;
constexpr Array<double> start_x{0.31, -0.87, 1.23, 0.59, -1.41};
constexpr Array<double> start_y{-0.43, 0.97, 0.19, -1.11, 0.73};
constexpr Array<double> weights{0.5, -1.25, 2, 0.75, -1.5};

struct Program {
  int seed;
  double tolerance;
  Dual<double> (*dual)(const Dual<double>*, Dual<double>*, int);
  double (*gradient)(const double*, double*, int, double*, double*, int*);
  ebb::ValueAndTangent<double> (*jvp)(const double*, double*, int, const double*, double*, const int*);
  ebb::ValueAndContext<double> (*primal)(const double*, double*, int, double*, double*, int*);
  decltype(gradient) gradient_of_repeated;
};

/// A time loop whose step is a program.
template <double (*Step)(const double*, double*, int)>
double repeated(const double* x, double* y, int n) {
  double state = 0;
  for (int step = 0; step < 40 * n; ++step) {
    state = std::atan(state + Step(x, y, n));
    for (int i = 0; i < n; ++i) y[i] = std::atan(y[i]) + start_y[i];
  }
  return state;
}

/// The derivatives of the result, and of the result plus the weighted outputs, in `x` and then `y`.
using Slopes = std::array<std::array<Dual<double>, 2 * size>, 2>;

inline Slopes by_duals(const Program& program) {
  Slopes slopes;
  for (int input = 0; input < 2 * size; ++input) {
    Array<Dual<double>> x;
    Array<Dual<double>> y;
    for (int i = 0; i < size; ++i) {
      x[i] = {start_x[i], 1.0L * (input == i), 1.0L * (input == i)};
      y[i] = {start_y[i], 1.0L * (input == size + i), 1.0L * (input == size + i)};
    }
    slopes[0][input] = program.dual(x.data(), y.data(), size);
    slopes[1][input] = std::inner_product(y.begin(), y.end(), weights.begin(), slopes[0][input]);
  }
  return slopes;
}

class Comparison {
 public:
  explicit Comparison(const Program& program) : program_(program) {}

  /// Returns whether the program could be compared.
  bool run() {
    met_near_tie = false;
    slopes_ = by_duals(program_);
    if (met_near_tie ||
        !std::all_of(slopes_[1].begin(), slopes_[1].end(), [](Dual<double> d) { return d.bound < 1e6; }))
      return false;
    for (const bool seeds_outputs : {true, false}) {
      seeds_outputs_ = seeds_outputs;
      reverse();
      split();
      for (int input = 0; input < inputs(); ++input) forward(input);
      checkpointed();
    }
    return true;
  }

  static inline int failures = 0;

 private:
  using Gradient = std::array<double, 2 * size>;

  /// Without seeds, `y` is a workspace with a null adjoint.
  [[nodiscard]] int inputs() const { return seeds_outputs_ ? 2 * size : size; }
  double* of_y(Gradient& all) const { return seeds_outputs_ ? all.data() + size : nullptr; }

  void expect(const char* mode, int input, double got, long double expected, long double scale) const {
    if (std::fabs(got - expected) <= program_.tolerance * scale) return;
    std::printf("seed %d, %s%s, input %d: %.15g, but expected %.15Lg\n", program_.seed, mode,
                seeds_outputs_ ? "" : " with a null adjoint", input, got, expected);
    failures = 1;
  }
  void expect_slope(const char* mode, int input, double got) const {
    expect(mode, input, got, slopes_[seeds_outputs_][input].tangent, slopes_[seeds_outputs_][input].bound);
  }
  void expect_value(const char* mode, double got) const {
    expect(mode, -1, got, slopes_[0][0].value, 1 + std::fabs(got));
  }

  void reverse() const {
    Array<double> y = start_y;
    Gradient gradient{};
    std::copy(weights.begin(), weights.end(), gradient.begin() + size);
    expect_value("reverse",
                 program_.gradient(start_x.data(), y.data(), size, gradient.data(), of_y(gradient), nullptr));
    for (int input = 0; input < inputs(); ++input) expect_slope("reverse", input, gradient[input]);
  }

  void split() const {
    Array<double> x = start_x;
    Array<double> y = start_y;
    Gradient gradient{};
    auto [value, context] = program_.primal(x.data(), y.data(), size, gradient.data(), of_y(gradient), nullptr);
    expect_value("split", value);
    x.fill(NAN);
    y.fill(NAN);
    for (const char* round : {"split", "split again"}) {
      gradient = {};
      std::copy(weights.begin(), weights.end(), gradient.begin() + size);
      context.propagate(1);
      for (int input = 0; input < inputs(); ++input) expect_slope(round, input, gradient[input]);
    }
  }

  /// Checkpoints change nothing, not even the rounding. The limit grows until it is enough.
  void checkpointed() const {
    const auto outcome = [&] {
      std::pair<Array<double>, Gradient> all{start_y, {}};
      std::copy(weights.begin(), weights.end(), all.second.begin() + size);
      program_.gradient_of_repeated(start_x.data(), all.first.data(), size, all.second.data(), of_y(all.second),
                                    nullptr);
      return all;
    };
    const auto expected = outcome();
    const std::size_t usual = ebb::memory_limit(4096);
    for (bool is_done = false; !is_done;) try {
        const auto got = outcome();
        for (int i = 0; i < size; ++i) expect_same("checkpointed output", i, got.first[i], expected.first[i]);
        for (int i = 0; i < inputs(); ++i) expect_same("checkpointed", i, got.second[i], expected.second[i]);
        is_done = true;
      } catch (const ebb::Error& error) {
        if (!std::strstr(error.what(), "bytes of tape")) throw;
        ebb::memory_limit(ebb::memory_limit() / 2 * 3);
      }
    ebb::memory_limit(usual);
  }

  void expect_same(const char* mode, int input, double got, double expected) const {
    if (std::isfinite(expected)) expect(mode, input, got, expected, 0);
  }

  void forward(int input) const {
    Array<double> y = start_y;
    Gradient tangents{};
    tangents[input] = 1;
    const auto [value, tangent] =
        program_.jvp(start_x.data(), y.data(), size, tangents.data(), of_y(tangents), nullptr);
    expect_value("forward", value);
    expect_slope("forward", input,
                 std::inner_product(weights.begin(), weights.end(), tangents.begin() + size, tangent));
  }

  const Program& program_;
  Slopes slopes_;
  bool seeds_outputs_ = true;
};

inline int compare_all(std::initializer_list<Program> programs) {
  const auto compared =
      std::count_if(programs.begin(), programs.end(), [](const Program& program) { return Comparison(program).run(); });
  std::printf("compared %td of %zu programs from seed %d\n", compared, programs.size(), programs.begin()->seed);
  return compared == 0 ? 1 : Comparison::failures;
}

}  // namespace random_programs

#define PROGRAM(seed, tolerance, f)                                                                             \
  Program {                                                                                                     \
    seed, tolerance, f<Dual<double>, Dual<float>>, ebb::gradient(f<double, float>), ebb::jvp(f<double, float>), \
        ebb::split(f<double, float>).primal, ebb::gradient(repeated<f<double, float>>)                          \
  }
