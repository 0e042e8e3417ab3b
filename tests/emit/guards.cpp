// The text refuses the arguments that a compiled derivative does, and frees its memory when the function throws.
#include <Eigen/Core>
#include <stdexcept>
#include <vector>

#include "../support/expect.hpp"

struct Model {
  char kind;
  std::vector<double> weights;
};

using Strided = Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>>;
using StridedAdjoint = Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<>>;

inline void square(const double* x, double* y) { *y = *x * *x; }
inline double weigh(const Model& model, std::vector<double> x) { return model.weights[0] * x[0]; }
inline double second(const Strided& x) { return x[1]; }

inline int departures = 0;

struct Visit {
  ~Visit() { ++departures; }
};

inline double visit(double x) {
  const Visit counted;
  if (x < 0) throw std::domain_error("negative");
  return x * x;
}

inline double doubt(double x, int n) {
  std::vector<double> powers;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): it is meant to grow
  for (int i = 0; i < n; ++i) powers.push_back(i == 0 ? x : powers.back() * x);
  const std::vector<double> more = powers;
  if (x < 0) throw std::domain_error("negative");
  return powers.back() * more.at(2);
}

#ifndef FROM_TEXT
#include <ebb/ebb.hpp>

int main() {
  const auto requests = std::tuple(ebb::gradient(square), ebb::gradient(weigh), ebb::gradient(second),
                                   ebb::gradient(doubt), ebb::jvp(doubt), ebb::split(doubt), ebb::gradient(visit));
  static_cast<void>(requests);
}
#else
#include <derivatives.hpp>

template <class Call>
void expect_thrown(const Call& call, const char* words, int line = __builtin_LINE()) {
  try {
    call();
    check::that(false, "an exception is thrown", line);
  } catch (const std::logic_error& error) {
    check::that(std::strstr(error.what(), words) != nullptr, error.what(), line);
  }
}

int main() {
  double x = 3;
  double y = 0;
  double dx = 1;
  double dy = 1;
  derivatives::square_gradient(&x, &x, &dx, &dx);
  check::that(x == 9 && dx == 6, "arguments and adjoints that overlap alike");
  expect_thrown([&] { derivatives::square_gradient(&x, &x, &dx, &dy); }, "overlap in the same way");
  expect_thrown([&] { derivatives::square_gradient(&x, &y, &x, &dy); }, "overlaps an argument");

  const Model model{'a', {2}};
  Model d_model{};
  std::vector<double> d_point;
  expect_thrown([&] { derivatives::weigh_gradient(model, {5}, &d_model, nullptr); }, "differ in shape");
  expect_thrown([&] { derivatives::weigh_gradient(model, {5}, nullptr, &d_point); }, "guards.cpp:");
  d_model.weights = d_point = {0};
  derivatives::weigh_gradient(model, {5}, &d_model, &d_point);
  check::that(d_model.weights[0] == 5 && d_point[0] == 2, "adjoints of the right shape");

  const double numbers[4] = {};
  double sums[4] = {};
  const Strided spaced(numbers, 2, Eigen::InnerStride<>(2));
  StridedAdjoint packed(sums, 2, Eigen::InnerStride<>(1));
  StridedAdjoint alike(sums, 2, Eigen::InnerStride<>(2));
  expect_thrown([&] { derivatives::second_gradient(spaced, &packed); }, "differ in shape");
  derivatives::second_gradient(spaced, &alike);
  check::near(sums[2], 1, "an adjoint with the same stride");

  expect_thrown([&] { derivatives::visit_gradient(-1, &dx); }, "negative");
  check::that(departures == 1, "a destructor runs when its own function throws");

  // The address sanitizer looks for what these leave behind.
  dx = 0;
  derivatives::doubt_gradient(2, 3, &dx, nullptr);
  check::near(dx, 192, "the slope where nothing is thrown");
  for (const auto& [point, words] : {std::pair(-1.0, "negative"), std::pair(1.0, "range")}) {
    derivatives::Tape tape;
    const double at = point;
    expect_thrown([&] { derivatives::doubt_gradient(at, 2, &dx, nullptr); }, words);
    expect_thrown([&] { derivatives::doubt_jvp(at, 2, &dx, nullptr); }, words);
    expect_thrown([&] { derivatives::doubt_split_primal(tape, at, 2, &dx, nullptr); }, words);
  }
  return check::failures;
}
#endif
