// check_gradient and check_jvp pass right derivatives, and name the entry of a wrong one.
#include <map>
#include <vector>

#include "../support/check.hpp"

double cube(double x) { return x * x * x; }

struct WrongInReverse {
  static auto primal(double x, double* dx) {
    return std::pair(cube(x), [=](double seed) { *dx += seed * 3.003 * x * x; });
  }
};
EBB_RULE(cube, WrongInReverse);

struct Model {
  double gain;
  int power;
  std::map<int, double> table;
  [[nodiscard]] double at(double x) const { return gain * std::pow(x, power) * table.at(2); }
};

double with_cube(float factor, const double* x, int) { return (factor * x[0]) + std::sin(x[1]) + cube(x[2]); }

std::vector<double> advance(std::vector<double>& state, std::vector<double> rates, double* clock) {
  rates[0] *= *clock;
  *clock *= 2;
  state.push_back(state[0] * rates[0]);
  return {state[1] * rates[1], *clock};
}

void right_derivatives() {
  const Model model{2, 3, {{1, 5}, {2, 7}}};
  const ebb::Check member = ebb::check_gradient(&Model::at)(model, 1.5);
  check::that(member && member.entries == 4, "an object and a number");
  check::that(member.text() == "all 4 entries agree with finite differences\n", "the text of an agreement");
  check::that(ebb::check_jvp(&Model::at, "x")(model, 1.5).entries == 1, "only what is named");

  const std::vector<double> state{1, 2};
  const double clock = 0.5;
  check::that(static_cast<bool>(ebb::check_gradient(advance)(state, {3, 4}, {&clock, 1})), "outputs of every kind");
  check::that(static_cast<bool>(ebb::check_jvp(advance)(state, {3, 4}, {&clock, 1})), "their tangents");

  const auto steep = [](double x, double y) { return std::log(x) + std::exp(y); };
  check::that(static_cast<bool>(ebb::check_gradient(steep)(1e-12, 1e-17)), "small units, and an input near zero");
}

void wrong_derivatives() {
  const double x[] = {1, 2, 3};
  const ebb::Check reverse = ebb::check_gradient(with_cube, "x")(2, x, 3);
  check::that(reverse.disagreements.size() == 1, "one entry is wrong");
  check::that(
      reverse.text().rfind("argument 1, entry 2: the derivative is 27.027, but finite differences give 27", 0) == 0,
      "its text");
  check::that(static_cast<bool>(ebb::check_jvp(with_cube)(2, x, 3)), "forward mode, with a float, uses the body");

  const auto stopped = [](double* values) { values[1] = ebb::constant(values[0]); };
  check::that(!ebb::check_jvp(stopped)(x) && !ebb::check_gradient(stopped)(x), "a wrong output");
  check::that(!ebb::check_gradient([](double v) { return std::sqrt(v); })(-1), "not a number");
}

int main() {
  right_derivatives();
  wrong_derivatives();
  return check::failures;
}
