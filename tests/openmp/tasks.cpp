// OpenMP's tasks, in every mode.
#include <omp.h>

#include <vector>

#include "../support/check.hpp"
#include "leaks.hpp"

// Clang compares the bounds of a `taskloop` as unsigned numbers, and then warns of its own code.
#pragma clang diagnostic ignored "-Wsign-compare"

namespace {

constexpr int terms = 40;

double term(const double* x, int n, int i) { return std::sin((x[i % n] * x[((7 * i) + 3) % n]) + (0.01 * i)) * x[0]; }

double tree(const double* x, int n, int begin, int end) {
  if (end - begin == 1) return term(x, n, begin);
  double left = 0;
  double right = 0;
#pragma omp task shared(left) if (end - begin > 4)
  left = tree(x, n, begin, (begin + end) / 2);
#pragma omp task shared(right) final(end - begin < 8) priority(1)
  right = tree(x, n, (begin + end) / 2, end);
#pragma omp taskwait
  return std::sin(left + (left * right));
}

double recursion(const double* x, int n) {
  double result = 0;
#pragma omp parallel
#pragma omp single
  result = tree(x, n, 0, terms);
  return result;
}

double without_region(const double* x, int n) { return tree(x, n, 0, terms); }

/// Nothing waits for the tasks but the end of the region.
double dependences(const double* x, int n) {
  std::vector<double> storage(x, x + n);
  double* y = storage.data();
#pragma omp parallel
#pragma omp master
  for (int i = 0; i < terms; ++i) {
    const int to = i % n;
    const int from = ((5 * i) + 1) % n;
#pragma omp task depend(inout : y[to]) depend(in : y[from])
    y[to] = std::sin(y[to] * y[from]) + x[0];
  }
  return y[0] * y[3] * y[n - 1];
}

/// Each task copies the numbers that it is given before its maker changes them.
double private_copies(const double* x, int n) {
  std::vector<double> results(terms);
  double product = 1;
#pragma omp parallel
  {
    std::vector<double> own(x, x + n);
#pragma omp for
    for (int i = 0; i < terms; ++i) {
      own[0] = term(x, n, i);
      const double copied = own[0] * x[1];
#pragma omp task firstprivate(own) untied
      for (int part = 0; part < 2; ++part) {
        results[i] += own[0] * own[part + 1] * copied;
#pragma omp taskyield
      }
    }
#pragma omp single
#pragma omp taskgroup
    for (int i = 0; i < terms; ++i) {
#pragma omp task
#pragma omp critical
      product *= 1 + (results[i] / 8);
    }
  }
  return product;
}

int length = 0;

double task_loops(const double* x, int n) {
  std::vector<double> y(terms, x[1]);
  const std::vector<double> copy(x, x + n);
  double last = x[2];
  double total = 0;
#pragma omp parallel
#pragma omp single
  {
#pragma omp taskloop grainsize(3) firstprivate(copy) lastprivate(last) shared(y)
    for (int i = 0; i < length; ++i) last = y[i] += term(copy.data(), n, i);
#pragma omp taskloop num_tasks(7) shared(y, total)
    for (int i = length - 1; i >= 0; i -= 2) {
#pragma omp atomic
      total += y[i] * y[0];
    }
#pragma omp taskloop collapse(2) shared(y)
    for (int i = 0; i < length / 4; ++i)
      for (int j = 0; j < 4; ++j) y[(4 * i) + j] *= x[j];
  }
  return (total * last) + (y[0] * y[terms - 1]);
}

struct Pair {
  std::vector<double> parts{0, 0};
};
#pragma omp declare reduction(join:Pair : omp_out.parts[0] += omp_in.parts[0], omp_out.parts[1] += omp_in.parts[1])

double task_reductions(const double* x, int n) {
  double sum = x[0];
  double product = 1;
  int count = 0;
  Pair pair;
#pragma omp parallel
#pragma omp single
  {
#pragma omp taskloop reduction(+ : sum, count) grainsize(4)
    for (int i = 0; i < length; ++i) {
      sum += term(x, n, i);
      ++count;
    }
#pragma omp taskgroup task_reduction(* : product) task_reduction(join : pair)
    for (int i = 0; i < length; ++i) {
#pragma omp task in_reduction(* : product) in_reduction(join : pair)
      {
        product *= 1 + (term(x, n, i) / 8);
#pragma omp task in_reduction(join : pair)
        pair.parts[i % 2] += x[i % n] * sum;
      }
    }
  }
  return (sum * product / (count + 1)) + (pair.parts[0] * pair.parts[1] / terms);
}

double flags(const double* x, int /*n*/) {
  double handed = 0;
  double result = 0;
  int is_ready = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    handed = x[0] * x[1];
#pragma omp atomic write seq_cst
    is_ready = 1;
  } else {
    for (int seen = 0; seen == 0;) {
#pragma omp atomic read seq_cst
      seen = is_ready;
    }
    result = handed * x[2];
  }
  return result;
}

/// The other threads of a region outside the derivative must not run its tasks.
void runs_inside_a_region() {
  check::Vector expected{};
  check::Vector found{};
  ebb::gradient(without_region)(check::point.data(), check::size, expected.data(), nullptr);
#pragma omp parallel num_threads(3)
#pragma omp single
  ebb::gradient(without_region)(check::point.data(), check::size, found.data(), nullptr);
  for (int i = 0; i < check::size; ++i) check::near(found[i], expected[i], "a gradient inside a region");
}

}  // namespace

int main() {
  for (const int threads : {1, 2, 5}) {
    omp_set_num_threads(threads);
    CHECK_MODES(recursion);
    CHECK_MODES(dependences);
    CHECK_MODES(private_copies);
    for (const int count : {0, 1, terms}) {
      length = count;
      CHECK_MODES(task_loops);
      CHECK_MODES(task_reductions);
    }
  }
  CHECK_MODES(without_region);
  CHECK_MODES(flags);
  runs_inside_a_region();
  return check::failures;
}
