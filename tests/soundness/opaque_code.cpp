// Code that Ebb cannot see writes memory that it was given earlier. That is right if no derivative is lost, and
// otherwise an error. A weak function stands for one in another file.
// flags: -O0
// flags: -O2
#include <chrono>
#include <cstdlib>
#include <sstream>
#include <vector>

#include "../support/check.hpp"

namespace {

constexpr int cells = 32;
double* registered = nullptr;
int calls = 0;
double logged = 0;
double gain = 1;

}  // namespace

[[gnu::weak]] [[gnu::pure]] int* entry_of(int* table, int index) { return table + index; }
[[gnu::weak]] void tick() { ++calls; }
[[gnu::weak]] void log_value(double value) { logged += value; }
[[gnu::weak]] void overwrite() { *registered = 11; }
[[gnu::weak]] void solve_for(double load) { *registered = load * load; }
[[gnu::weak]] EBB_CONSTANT void marked_overwrite() { *registered = 11; }
[[gnu::weak]] void read_weather(int day) {
  for (int i = 0; i < cells; ++i) registered[i] = std::cos((0.01 * day) + i);
}

namespace {

double logs_its_sum(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) log_value(sum += x[i] * x[i]);
  return sum;
}

double prints_and_times(const double* x, int n) {
  const auto start = std::chrono::steady_clock::now();
  // NOLINTBEGIN(bugprone-random-generator-seed,misc-predictable-rand): programs do use these
  std::srand(1);
  std::ostringstream report;
  double sum = 0;
  for (int i = 0; i < n; ++i) report << (sum += x[i] * x[i] * (std::rand() % 7)) << '\n';
  // NOLINTEND(bugprone-random-generator-seed,misc-predictable-rand)
  report << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return sum;
}

void ticks_between_steps(double* u, int n) {
  for (int step = 0; step < 3; ++step) {
    for (int i = 0; i < n; ++i) u[i] = gain * std::sin(u[i]);
    for (int i = 1; i < n; ++i) u[i] *= u[i - 1];
    tick();
  }
}

double steps_of(const double* x, int n) {
  std::vector<double> u(x, x + n);
  ticks_between_steps(u.data(), n);
  return u.back();
}

double loses_its_state(double* state, double x) {
  *state = x * x;
  overwrite();
  return *state * x;
}

double loses_it_to_marked_code(double* state, double x) {
  *state = x * x;
  marked_overwrite();
  return *state * x;
}

double loses_its_output(double* output, double x) {
  *output = x * x;
  overwrite();
  return x;
}

double reads_the_solution(const double* solution, double load) {
  solve_for(load);
  return *solution;
}

double forced(double rate, const double* weather, int days) {
  std::vector<double> u(cells, 1);
  for (int day = 0; day < days; ++day) {
    read_weather(day);
    for (int i = 0; i < cells; ++i) u[i] += 1e-3 * rate * weather[i] * std::sin(u[i]);
  }
  return u.front() * u.back();
}

void check_lost_derivatives() {
  double state = 0;
  double d_state = 0;
  double dx = 0;
  registered = &state;
  check::throws([&] { ebb::gradient(loses_its_state)(&state, 2, &d_state, &dx); }, "changed by the call to 'overwrite");
  check::throws([&] { ebb::gradient(loses_its_state)(&state, 2, nullptr, &dx); }, "changed by the call to 'overwrite");
  check::throws([&] { ebb::jvp(loses_its_state)(&state, 2, &d_state, &dx); }, "changed by the call to 'overwrite");
  check::throws([&] { ebb::gradient(loses_it_to_marked_code)(&state, 2, &d_state, &dx); }, "was changed");
  check::throws([&] { ebb::split(loses_its_output).primal(&state, 2, &d_state, &dx); }, "an output");
  // The solution is there already, so that no comparison could show that it is written.
  solve_for(3);
  check::throws([&] { ebb::gradient(reads_the_solution)(&state, 3, &d_state, &dx); }, "cannot tell whether");

  double elsewhere = 0;
  registered = &elsewhere;
  d_state = dx = 0;
  ebb::gradient(loses_its_state)(&state, 2, &d_state, &dx);
  check::near(dx, 12, "the slope when other memory is written");
}

void check_forcing() {
  constexpr int days = 4000;
  double weather[cells] = {};
  registered = weather;
  const double expected = (forced(1 + 1e-5, weather, days) - forced(1 - 1e-5, weather, days)) / 2e-5;
  double whole = 0;
  double replayed = 0;
  ebb::gradient(forced)(1, weather, days, &whole, nullptr, nullptr);
  check::near(whole, expected, "the slope from a whole tape", 1e-8);
  const std::size_t usual = ebb::memory_limit(std::size_t{3} << 19);
  check::throws([&] { ebb::gradient(forced)(1, weather, days, &replayed, nullptr, nullptr); },
                "leave this argument out");
  replayed = 0;
  ebb::gradient(forced, "rate")(1, weather, days, &replayed, nullptr, nullptr);
  check::near(replayed, whole, "the slope from checkpoints");
  ebb::memory_limit(usual);
}

/// A function that only reads still gives a second way to its argument.
double writes_through_result(double x, int count) {
  int table[12] = {1, 2, 3, 4, 5};
  int* same = entry_of(table, 0);
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += x * table[3];
    same[i] = 9;
  }
  return sum;
}

}  // namespace

int main() {
  double slope = 0;
  ebb::gradient(writes_through_result)(1, 12, &slope, nullptr);
  check::near(slope, (4 * 4) + (8 * 9), "after writes through a pure function's result");
  gain = 1.25;
  CHECK_MODES(logs_its_sum);
  CHECK_MODES(prints_and_times);
  check::Vector u = check::point;
  check::Vector du{};
  du.back() = 1;
  ebb::gradient(ticks_between_steps)(u.data(), check::size, du.data(), nullptr);
  for (int i = 0; i < check::size; ++i) check::near(du[i], check::slope(steps_of, i, 1e-4), "a slope", 1e-8);
  check_lost_derivatives();
  check_forcing();
  return check::failures;
}
