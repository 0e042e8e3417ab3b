#include "trial.hpp"

#include <cmath>
#include <random>

namespace random_programs::wide {

void Trial::input(double* numbers, double* companions, int count) {
  for (int i = 0; i < count; ++i) enter(numbers + i, companions + i, false);
}

void Trial::output(double* numbers, double* companions, int count) {
  for (int i = 0; i < count; ++i) enter(numbers + i, companions + i, true);
}

void Trial::constant(double* numbers, int count) {
  for (int i = 0; i < count; ++i) numbers[i] = std::cos(0.9 + (1.7 * constants_++));
}

bool Trial::is_output(const double* number) const {
  for (const Number& known : numbers_)
    if (known.address == number) return known.weight != 0;
  return false;
}

void Trial::enter(double* address, double* companion, bool is_output) {
  for (Number& known : numbers_) {
    if (known.address != address) continue;
    for (const double* other : known.companions)
      if (other == companion) return;
    known.companions.push_back(companion);
    known.weight = 0;
    return;
  }
  numbers_.push_back({address, {companion}, is_output ? 0.625 - (0.25 * static_cast<int>(numbers_.size() % 7)) : 0});
}

bool Trial::start(Mode mode) {
  outcome.mode = mode;
  int index = 0;
  double value = 0;
  std::minstd_rand choices(special);
  choices.discard(2);
  for (const Number& number : numbers_) {
    const double is_chosen = index == chosen_ ? 1 : 0;
    const double values[] = {1.2 * std::sin(0.4 + (2.3 * index++)), 0, 0, 1, value};
    value = values[special == 0 ? 0 : choices() % std::size(values)];
    *number.address = value + (is_chosen * step_);
    for (double* companion : number.companions) *companion = mode == Mode::forward ? is_chosen : number.weight;
  }
  return is_plain_;
}

void Trial::finish(double result, double tangent) {
  outcome.value = result;
  outcome.tangent = tangent;
  for (const Number& number : numbers_) {
    outcome.value += number.weight * *number.address;
    outcome.tangent += number.weight * *number.companions.front();
    *number.address = NAN;
  }
}

void Trial::collect(double effects) {
  outcome.effects = effects;
  for (const Number& number : numbers_) {
    double& adjoint = outcome.gradient.emplace_back();
    for (const double* companion : number.companions) adjoint += *companion;
  }
}

}  // namespace random_programs::wide
