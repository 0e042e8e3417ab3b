// Every OpenMP construct, in every mode.
#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "../support/check.hpp"
#include "leaks.hpp"

/// A weak function's body is not Ebb's to see.
[[gnu::weak]] void meet_unseen() {
#pragma omp barrier
}

namespace {

constexpr int terms = 150;

double term(const double* x, int n, int i) { return std::sin((x[i % n] * x[((7 * i) + 3) % n]) + (0.01 * i)) * x[0]; }

double schedules(const double* x, int n) {
  std::vector<double> y(terms);
  double total = 0;
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int i = 0; i < terms; ++i) y[i] = term(x, n, i);
#pragma omp for schedule(static, 7) reduction(+ : total)
    for (int i = 1; i < terms; ++i) total += y[i] * y[i - 1];
#pragma omp for schedule(dynamic, 3)
    for (long i = 0; i < terms; ++i) y[i] = std::cos(y[i] * total / terms);
#pragma omp for schedule(guided) reduction(+ : total) nowait
    for (unsigned i = 0; i < terms; ++i) total += y[i] * y[terms - 1 - i];
#pragma omp barrier
#pragma omp for schedule(runtime)
    for (std::size_t i = 0; i < terms; ++i) y[i] *= x[i % n];
#pragma omp for schedule(auto) collapse(2) reduction(+ : total)
    for (int i = 0; i < 10; ++i)
      for (int j = 0; j < 15; ++j) total += y[(15 * i) + j] * y[j];
  }
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < terms; ++i) total += y[i];
  return total;
}

double one_thread_at_a_time(const double* x, int n) {
  double a = 0;
  double b = 0;
  double c = 0;
  double ordered = x[1];
#pragma omp parallel
  {
#pragma omp single
    a = x[0] * x[1];
#pragma omp master
    b = std::sin(a) * x[2];
#pragma omp barrier
#pragma omp sections
    {
      c = a * b;
#pragma omp section
      ordered *= a + b;
    }
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 20; ++i) {
      const double mine = term(x, n, i) * c;
#pragma omp ordered
      ordered = std::sin(ordered) + mine;
    }
  }
  return ordered;
}

/// The products commute, but each partial depends on the order in which the threads came.
double locks(const double* x, int n) {
  std::array<double, 3> products{x[0], x[1], x[2]};
  omp_lock_t lock;
  omp_init_lock(&lock);
  std::mutex mutex;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < 30; ++i) {
    const double factor = 1 + (0.1 * term(x, n, i));
#pragma omp critical(first)
    products[0] *= factor;
    omp_set_lock(&lock);
    products[1] *= factor * factor;
    omp_unset_lock(&lock);
    const std::lock_guard guard(mutex);
    products[2] /= factor;
  }
  omp_destroy_lock(&lock);
  return products[0] + products[1] + products[2];
}

double other_locks(const double* x, int n) {
  std::array<double, 2> products{x[0], x[1]};
  pthread_spinlock_t spin;
  pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
  std::shared_mutex shared;
#pragma omp parallel for schedule(static, 1)
  for (int i = 0; i < 30; ++i) {
    const double factor = 1 + (0.1 * term(x, n, i));
    pthread_spin_lock(&spin);
    products[0] *= factor;
    pthread_spin_unlock(&spin);
    const std::lock_guard guard(shared);
    products[1] /= factor;
  }
  pthread_spin_destroy(&spin);
  return products[0] + products[1];
}

double atomic_sums(const double* x, int n) {
  std::vector<double> bins(5, x[3]);
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < terms; ++i) {
#pragma omp atomic
    bins[i % 5] += term(x, n, i);
#pragma omp atomic
    bins[i % 3] -= x[i % n];
#pragma omp atomic
    ++count;
  }
  return (bins[0] * bins[1] / count) + bins[4];
}

double other_atomics(const double* x, int n) {
  double product = x[0];
  double sum = 0;
  double written = 0;
  double gained = 0;
#pragma omp parallel for reduction(+ : gained)
  for (int i = 0; i < 30; ++i) {
    const double part = 0.1 * term(x, n, i);
    double before = 0;
#pragma omp atomic
    product *= 1 + part;
#pragma omp atomic capture
    {
      before = sum;
      sum += part;
    }
    gained += ((before + part) * (before + part)) - (before * before);  // in any order, the square of the sum
    if (i == 7) {
#pragma omp atomic write
      written = part;
    }
  }
  return product + sum + gained + written;
}

double data_clauses(const double* x, int n) {
  double scale = x[0] * x[1];
  float small = static_cast<float>(n);
  std::array<double, 3> table{x[2], x[3] * x[4], 2};
  double last = 0;
  double scratch = 0;
  std::vector<double> y(terms);
#pragma omp parallel for firstprivate(scale, small, table) private(scratch) lastprivate(last) if (n > 1) num_threads(3)
  for (int i = 0; i < terms; ++i) {
    scratch = table[i % 3] * scale;
    last = y[i] = scratch * x[i % n] / small;
  }
#pragma omp parallel for reduction(+ : scratch) if (n < 0)
  for (int i = 0; i < terms; ++i) scratch += y[i] * last;
  return scratch;
}

double reductions(const double* x, int n) {
  double sum = x[0];
  double product = x[1];
  double least = 100;
  double most = x[2] - 9;
  double section[4] = {x[3], 0, 0, 0};
#pragma omp parallel for reduction(+ : sum, section[0 : 3]) reduction(* : product) reduction(min : least) \
    reduction(max : most)
  for (int i = 0; i < 40; ++i) {
    const double part = term(x, n, i);
    sum += part;
    product *= 1 + (0.1 * part);
    least = std::min(least, part + i);
    most = std::max(most, part - (i * 0.5));
    section[i % 3] += part * part;
  }
  return (sum * product) + (least * most) + (section[0] * section[2]);
}

/// Being recursive, it stays a function of its own.
void smooth(std::vector<double>& u, std::vector<double>& v, int rounds) {
  if (rounds == 0) return;
#pragma omp for
  for (std::size_t i = 1; i < u.size() - 1; ++i) v[i] = std::tanh(u[i - 1] + (u[i] * u[i + 1]));
  smooth(v, u, rounds - 1);
}

double orphaned(const double* x, int n) {
  std::vector<double> u(x, x + n);
  std::vector<double> v(u);
#pragma omp parallel
  smooth(u, v, 4);
  smooth(u, v, 1);
  return v[3] * v[8];
}

/// The copies of a shared vector make the threads take turns.
double copies(const double* x, int n) {
  const std::vector<double> shared(x, x + n);
  long double total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
  for (int i = 0; i < 20; ++i) {
    std::vector<double> own = shared;
    own[i % n] *= own[(i + 1) % n];
    total += term(own.data(), n, i);
  }
  return static_cast<double>(total);
}

std::array<double, terms> workspace;
thread_local double threads_own;

double globals(const double* x, int n) {
  double total = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int i = 0; i < terms; ++i) workspace[i] = threads_own = term(x, n, i);
#pragma omp for reduction(+ : total)
    for (int i = 0; i < terms; ++i) {
      threads_own = workspace[i] * workspace[i / 10];
      total += threads_own * x[1];
    }
  }
  return total;
}

double nested(const double* x, int n) {
  double total = 0;
  std::vector<int> passive(8);
#pragma omp parallel for
  for (int i = 0; i < 8; ++i) passive[i] = i * i;
  for (int step = 0; step < 2; ++step) {
#pragma omp parallel for reduction(+ : total) num_threads(2)
    for (int i = 0; i < 4; ++i) {
      double inner = x[step];
#pragma omp parallel for reduction(* : inner) num_threads(2)
      for (int j = 0; j < 6; ++j) inner *= 1 + term(x, n, passive[i] + j);
      total += inner;
    }
  }
  return total;
}

double hidden_meetings(const double* x, int n) {
  std::vector<double> y(terms);
  std::atomic<bool> is_ready = false;
  double passed = 0;
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
#pragma omp for nowait
    for (int i = 0; i < terms; ++i) y[i] = term(x, n, i);
    meet_unseen();
    if (omp_get_thread_num() == 0) {
      passed = y[0] * y[terms - 1];
      is_ready.store(true, std::memory_order_release);
    }
    while (!is_ready.load(std::memory_order_acquire)) std::this_thread::yield();
#pragma omp for nowait
    for (int i = 0; i < terms; ++i) total += y[terms - 1 - i] * y[i] * passed;
  }
  return total;
}

struct SquareRule {
  static ebb::ValueAndTangent<double> jvp(const double& x, const double* dx) { return {x * x, dx ? 2 * x * *dx : 0}; }
  static auto primal(const double& x, double* dx) {
    return std::pair(x * x, [x, dx](double seed) {
      if (dx) *dx += 2 * x * seed;
    });
  }
};
double square(const double& x) { return ebb::constant(x * x); }
EBB_RULE(square, SquareRule);

/// The rule adds to a shared adjoint, and knows nothing of threads.
double rules(const double* x, int n) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < terms; ++i) total += square(x[i % 3]) * x[i % n];
  return total;
}

/// Stencils, a row that is written and then read, and an update in place: all with ranges that are known.
template <class T>
double regular_loops(const double* x, int n) {
  constexpr int side = 24;
  std::vector<T> now(side * side);
  for (int i = 0; i < side * side; ++i) now[i] = static_cast<T>(x[i % n]);
  std::vector<T> next(now);
  for (int step = 0; step < 2; ++step) {
#pragma omp parallel for schedule(static, 2)
    for (int row = 1; row < side - 1; ++row) {
      const T* in = &now[row * side];
      T* out = &next[row * side];
      for (int j = 1; j < 2 * n - 1; ++j)
        out[j] = in[j] + (T{0.125} * in[j - 1] * (in[j + side] - in[j - side] + in[j + 1]));
      for (int j = 0; j < n; ++j) out[j] = out[j] * static_cast<T>(x[j]) + out[j + n] / 8;
      for (int j = 1; j < 2 * n; ++j) out[j] += out[j - 1] * in[0] / 8;
    }
    std::swap(now, next);
  }
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
#pragma omp for
    for (int i = 0; i < side * side; ++i) next[i] = now[i] * now[side * side - 1 - i];
#pragma omp for
    for (int i = 0; i < side * side / 2; ++i) total += next[2 * i] * next[i];
  }
  return total;
}

/// A context may be reversed where OpenMP gives fewer threads, and derivatives may be called from many at once.
void runs_on_any_thread() {
  check::Vector expected{};
  ebb::gradient(schedules)(check::point.data(), check::size, expected.data(), nullptr);
  std::array<check::Vector, 4> found{};
  auto made = ebb::split(schedules).primal(check::point.data(), check::size, found[0].data(), nullptr);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    made.context.propagate(1);
  } else {
    ebb::gradient(schedules)(check::point.data(), check::size, found[1].data(), nullptr);
  }
  const auto run = [&](int k) { ebb::gradient(schedules)(check::point.data(), check::size, found[k].data(), nullptr); };
  std::thread other(run, 2);
  run(3);
  other.join();
  for (const check::Vector& gradient : found)
    for (int i = 0; i < check::size; ++i) check::near(gradient[i], expected[i], "a gradient on another thread", 1e-11);
}

void counts_each_threads_tape() {
  check::Vector gradient{};
  const auto made = ebb::split(schedules).primal(check::point.data(), check::size, gradient.data(), nullptr);
  check::that(made.context.bytes() > 6 * terms * sizeof(double), "the context counts the threads' tapes");
  const std::size_t usual = ebb::memory_limit(made.context.bytes() / 4);
  check::throws([&] { ebb::gradient(schedules)(check::point.data(), check::size, gradient.data(), nullptr); },
                "raise it");
  ebb::memory_limit(usual);
}

double shares_out(double x) {
#pragma omp barrier
  return x * x;
}

void refuses_a_region_outside() {
#pragma omp parallel num_threads(2)
  check::throws([] { ebb::gradient(shares_out)(1, nullptr); }, "outside the derivative");
}

}  // namespace

int main() {
  for (const int threads : {1, 2, 8}) {
    omp_set_num_threads(threads);
    CHECK_MODES(schedules);
    CHECK_MODES(one_thread_at_a_time);
    CHECK_MODES(locks);
    CHECK_MODES(other_locks);
    CHECK_MODES(atomic_sums);
    CHECK_MODES(other_atomics);
    CHECK_MODES(data_clauses);
    CHECK_MODES(reductions);
    CHECK_MODES(orphaned);
    CHECK_MODES(copies);
    CHECK_MODES(globals);
    CHECK_MODES(nested);
    CHECK_MODES(hidden_meetings);
    CHECK_MODES(rules);
    CHECK_MODES(regular_loops<double>);
    CHECK_MODES_IN_FLOAT(regular_loops<float>);
  }
  runs_on_any_thread();
  counts_each_threads_tape();
  refuses_a_region_outside();
  omp_set_max_active_levels(2);
  CHECK_MODES(nested);
  return check::failures;
}
