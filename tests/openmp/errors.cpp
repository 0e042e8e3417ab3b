// An error inside a region, or a tape that is dropped between regions, reaches the caller as an exception.
#include <ebb/ebb.hpp>
#include <vector>

#include "../support/expect.hpp"

/// Ebb cannot see a weak function.
[[gnu::weak]] double hidden(double x) { return x * x; }

namespace {

double (*volatile chosen)(double) = hidden;
double call_chosen(double x) { return chosen(x); }

double calls_hidden(const double* x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 0; i < n; ++i) sum += call_chosen(x[i]);
  return sum;
}

double steps(double x, int count, int* done) {
  std::vector<double> state(100000, x);
  for (*done = 0; *done < count; ++*done) {
#pragma omp parallel for num_threads(2)
    for (std::size_t i = 0; i < state.size(); ++i) state[i] = (0.5 * state[i] * state[i]) + 0.25;
  }
  return state[7];
}

/// Its tape would take gigabytes.
double one_long_region(double x, int count, int* done) {
  std::vector<double> state(2000, x);
#pragma omp parallel num_threads(2)
  for (int step = 0; step < count; ++step) {
#pragma omp for
    for (std::size_t i = 0; i < state.size(); ++i) state[i] = (0.5 * state[i] * state[i]) + 0.25;
#pragma omp master
    ++*done;
  }
  return state[7];
}

}  // namespace

int main() {
  const double x[4] = {1, 2, 3, 4};
  double d[4] = {};
  check::throws([&] { ebb::gradient(calls_hidden)(x, 4, d, nullptr); }, "has no derivative");
  check::throws([&] { ebb::jvp(calls_hidden)(x, 4, x, nullptr); }, "has no derivative");
  check::throws([&] { ebb::split(calls_hidden).primal(x, 4, d, nullptr); }, "has no derivative");

  ebb::memory_limit(1 << 23);
  int done = 0;
  check::throws([&] { ebb::split(steps).primal(0.5, 200, &done, d, nullptr, nullptr); }, "at least");
  check::that(done == 200, "the function ran to its end");
  ebb::split(steps).primal(0.5, 1, &done, &(d[0] = 0), nullptr, nullptr).context.propagate(1);
  check::near(d[0], 0.5, "the gradient after an error");

  ebb::release_memory();
  check::throws([&] { ebb::gradient(one_long_region)(0.5, 100000, &(done = 0), d, nullptr, nullptr); },
                "ebb::memory_limit");
  check::that(done == 100000 && ebb::release_memory() < std::size_t{1} << 28, "a region drops its tape as it runs");
  ebb::gradient(one_long_region)(0.5, 1, &done, &(d[0] = 0), nullptr, nullptr);
  check::near(d[0], 0.5, "the gradient after an error in a region");
  return check::failures;
}
