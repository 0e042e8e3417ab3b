// Parallel sums are reversed term by term, and time loops with regions are checkpointed.
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "../support/check.hpp"
#include "leaks.hpp"

namespace {

constexpr int terms = 3000;
constexpr int cells = 200;

double term(const double* x, int n, int i) { return std::sin((x[i % n] * x[((7 * i) + 3) % n]) + (0.01 * i)); }

double likelihood(const double* x, int n) {
  const double scale = x[0] * x[1];
  double total = x[2];
  float rough = 0;
  int count = 0;
#pragma omp parallel for reduction(+ : total, rough, count) firstprivate(scale)
  for (int i = 0; i < terms; ++i) {
    total += term(x, n, i) * term(x, n, i + 1) * scale;
    rough += static_cast<float>(i % 2);
    ++count;
  }
  return (0.5 * total) + rough + count - x[3];
}

double with_scratch(const double* x, int n) {
  std::vector<double> weights(n);
  for (int i = 0; i < n; ++i) weights[i] = std::exp(x[i]);
  double first = 0;
  double second = 0;
#pragma omp parallel
  {
    std::vector<double> own(n);
#pragma omp for schedule(dynamic, 64) reduction(+ : first) reduction(+ : second)
    for (int i = 0; i < terms; ++i) {
      for (int j = 0; j < n; ++j) own[j] = weights[j] * std::cos(x[j] * i / terms);
      for (int j = 0; j < n; ++j) first += own[j] * own[j] / terms;
      second += std::log(weights[i % n] + 1);
    }
  }
  return first - (second / terms);
}

/// The sum's seed is not known early, an input is overwritten later, and a region is in a loop.
double taped_sums(const double* x, int n) {
  std::vector<double> y(x, x + n);
  double first = 0;
  double second = 0;
  double third = 0;
#pragma omp parallel for reduction(+ : first)
  for (int i = 0; i < 50; ++i) first += term(x, n, i) * term(x, n, i);
#pragma omp parallel for reduction(+ : second)
  for (int i = 0; i < 50; ++i) second += term(y.data(), n, i);
  for (int round = 0; round < 3; ++round) {
    y[round] *= x[5];
#pragma omp parallel for reduction(+ : third)
    for (int i = 0; i < 50; ++i) third += term(y.data(), n, i);
  }
  return std::sqrt(first) + second + third;
}

double batches(const double* x, int n) {
  double total = 0;
  for (int batch = 0; batch < 100; ++batch) {
    double part = 0;
#pragma omp parallel for reduction(+ : part)
    for (int i = 0; i < 100; ++i) part += term(x, n, i + batch);
    total += part * part / 1000;
  }
  return total;
}

/// One pointer leads now to a thread's own numbers, and now to shared ones.
double either_memory(const double* x, int n) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 40; ++i) {
    std::vector<double> own(n);
    for (int j = 0; j < n; ++j) own[j] = term(x, n, i + j);
    const double* chosen = i % 3 == 0 ? x : own.data();
    for (int j = 0; j < n; ++j) total += chosen[j] * chosen[j];
  }
  return total;
}

double stepping(const double* x, int n) {
  std::vector<double> now(cells);
  for (int i = 0; i < cells; ++i) now[i] = x[i % n];
  std::vector<double> next(now);
  double cost = 0;
  for (int step = 0; step < 200; ++step) {
    double peak = 0;
    double mean = 0;
#pragma omp parallel for reduction(max : peak) reduction(+ : mean) num_threads(3)
    for (int i = 0; i < cells; ++i) {
      peak = std::max(peak, now[i] + i);
      mean += now[i] / cells;
    }
#pragma omp parallel
    {
      std::vector<double> flux(2);
#pragma omp for
      for (int i = 1; i < cells - 1; ++i) {
        for (int side = 0; side < 2; ++side) flux[side] = std::tanh(now[i + side] - now[i + side - 1]);
        next[i] = now[i] + (20 * x[1] * (flux[1] - flux[0]) / peak) + (0.001 * mean);
      }
#pragma omp single
      cost += next[step % cells] * next[7] / 100;
    }
    std::swap(now, next);
  }
  return cost + (now[50] * now[51]);
}

/// A replay must leave it alone.
std::atomic<int> steps_taken = 0;

double counting(const double* x, int n) {
  std::vector<double> u(cells, x[0]);
  for (int step = 0; step < 200; ++step) {
    ++steps_taken;
#pragma omp parallel for
    for (int i = 0; i < cells / 2; ++i) u[i] = std::sin(u[i] + (u[cells - 1 - (i % 3)] * x[i % n] / 100));
#pragma omp parallel for
    for (int i = 0; i < cells / 2; ++i) u[i] *= x[1];
  }
  return u[3];
}

double stepping_in_any_order(const double* x, int n) {
  std::vector<double> u(cells, x[0]);
  for (int step = 0; step < 200; ++step) {
#pragma omp parallel for schedule(dynamic, 50)
    for (int i = 0; i < cells; ++i) u[i] = std::sin(u[i] * x[i % n]);
  }
  return u[3];
}

/// A replay must not print again, and needs nothing from the call.
double reporting(const double* x, int n, std::FILE* log) {
  std::vector<double> u(cells, x[0]);
  for (int step = 0; step < 200; ++step) {
#pragma omp parallel for
    for (int i = 0; i < cells; ++i) {
      if (u[i] < -100) std::fprintf(stderr, "cell %d is out of range\n", i);
      if (i == step) std::fputc('.', log);
      u[i] = std::sin(u[i] * x[i % n]);
    }
  }
  return u[4];
}

void reports_once() {
  std::FILE* log = std::tmpfile();
  check::Vector expected{};
  check::Vector found{};
  ebb::gradient(reporting, "x")(check::point.data(), check::size, log, expected.data(), nullptr, nullptr);
  const std::size_t usual = ebb::memory_limit(100'000);
  ebb::gradient(reporting, "x")(check::point.data(), check::size, log, found.data(), nullptr, nullptr);
  ebb::memory_limit(usual);
  check::near(found[4], expected[4], "beside a report");
  check::that(std::ftell(log) == 400, "each step reports once in each of two calls");
  std::fclose(log);
}

double far_apart(const double* x, std::size_t size, int count) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < count; ++i) {
    const double picked = x[(i / 2) * std::size_t{40503} % size];
    sum += picked * picked;
  }
  return std::sqrt(sum);
}

/// The adjoints span several times the first window of a private buffer.
void private_buffers_grow() {
  const std::vector<double> x(std::size_t{1} << 23, 1);
  std::vector<double> dx(x.size());
  for (int call = 0; call < 2; ++call)
    ebb::gradient(far_apart)(x.data(), x.size(), 1 << 14, dx.data(), nullptr, nullptr);
  check::that(std::count(dx.begin(), dx.end(), 1.0 / 32) == 1 << 13, "sums that lie far apart");
}

}  // namespace

int main() {
  for (const int threads : {1, 2, 8}) {
    omp_set_num_threads(threads);
    check::fits(DERIVATIVES(likelihood), 8);
    check::fits(DERIVATIVES(with_scratch), 8);
    check::fits(DERIVATIVES(batches), 8);
    check::fits(DERIVATIVES(stepping), 8);
    CHECK_MODES(taped_sums);
    CHECK_MODES(either_memory);
  }
  omp_set_num_threads(2);
  CHECK_MODES(likelihood);
  CHECK_MODES(with_scratch);
  CHECK_MODES(batches);
  CHECK_MODES(stepping);
  private_buffers_grow();
  reports_once();
  check::fits(DERIVATIVES(counting), 8);
  check::that(steps_taken == 400, "each step is counted once in each of two calls");
  check::throws([] { check::fits(DERIVATIVES(stepping_in_any_order), 8); }, "such as a dynamic schedule");
  return check::failures;
}
