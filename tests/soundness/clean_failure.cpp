// After an error the function runs to its end: nothing leaks, no lock stays held, and noexcept does not terminate.
// flags: -O0
// flags: -O2
#include <malloc.h>

#include <cstdint>
#include <cstdlib>
#include <ebb/ebb.hpp>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "../support/expect.hpp"

/// Ebb cannot see a weak function.
[[gnu::weak]] double hidden(double x) { return x * x; }

double refusing(double x) { return 2 * x; }
struct RefusingRule {
  static auto primal(double x, double* /*dx*/) {
    return std::pair{2 * x, [](double) { throw std::domain_error("the closure"); }};
  }
};
EBB_RULE(refusing, RefusingRule);

double table[2];
double first_of(const double* numbers) { return numbers[0]; }
struct FirstRule {
  static auto primal(const double* numbers, double* adjoints) {
    return std::pair{numbers[0], [=](double seed) { adjoints[0] += seed; }};
  }
};
EBB_RULE(first_of, FirstRule);

std::vector<double> copies(double x) {
  return std::vector<double>(100000, x);
}  // NOLINT(modernize-return-braced-init-list)
struct ShortRule {
  static auto jvp(double x, const double* /*dx*/) { return std::pair{copies(x), std::vector<double>(1)}; }
};
EBB_RULE(copies, ShortRule);

namespace {

std::mutex mutex;
int finished = 0;
long most_in_use = 0;

long in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<long>(heap.uordblks + heap.hblkhd);
}

EBB_CONSTANT void note_memory() { most_in_use = std::max(most_in_use, in_use()); }

/// No destructor would help here.
template <class Work>
double locked(const Work& work) noexcept {
  mutex.lock();
  void* volatile block = std::malloc(1 << 20);
  const double result = work();
  note_memory();
  std::free(block);
  mutex.unlock();
  ++finished;
  return result;
}

double arrays(double x, int n) {
  return locked([&] {
    double y = x;
    for (int i = 0; i < n; ++i) y = (y * x * 0.5) + 0.25;
    return y;
  });
}

double tree(double x, int n) { return n > 0 ? (0.5 * tree(x, n / 2) * tree(0.9 * x, (n - 1) / 2)) : x; }
double frames(double x, int n) {
  return locked([&] { return tree(x, n); });
}

/// Each step has shadows that hold pointers, and one of variable length.
double blocks(double x, int n) {
  return locked([&] {
    double y = x;
    for (int i = 0; i < n; ++i) {
      const std::vector<std::vector<double>> rows(2, std::vector<double>(4000, y));
      double copy[1000 + (i % 7)];  // NOLINT(clang-diagnostic-vla-cxx-extension)
      for (int k = 0; k < 8; ++k) copy[(k + i) % 8] = rows[k % 2][i % 100];
      y = 0.5 * copy[i % 8] * x;
    }
    return y;
  });
}

/// Its terms are reversed as it runs, and the last ones are too long.
double terms(const double* x, int n) {
  return locked([&] {
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += tree(x[i], 1 << (11 * i));
    return sum;
  });
}

/// The loop in each term is checkpointed, and its replay finds that one step does not fit.
double replayed_terms(const double* x, int n) {
  return locked([&] {
    double sum = 0;
    for (int i = 0; i < n; ++i) {
      double y = x[i];
      for (int step = 0; step < 1000 * n; ++step) y = 0.5 + (0.1 * tree(y, step == 2000 ? 1 << 19 : 200));
      sum += y;
    }
    return sum;
  });
}

double throwing_terms(const double* x, int n) {
  const std::lock_guard guard(mutex);
  const std::vector<int> index(n * 100000UL);
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += refusing(x[index[i]]);
  ++finished;
  return sum;
}

double (*volatile chosen)(double) = hidden;
double indirect(double x) {
  return locked([&] { return chosen(x) * x; });
}

double ruled(double x) {
  return locked([&] {
    table[0] = x;
    return first_of(table);
  });
}

double misshapen(double x) {
  return locked([&] { return copies(x).back(); });
}

std::vector<double> returned(double x) {
  return std::vector<double>(100000, locked([&] { return chosen(x); }));  // NOLINT(modernize-return-braced-init-list)
}

template <class Exception = ebb::Error, class Action>
void fails_cleanly(const Action& action, const char* words, int line = __builtin_LINE()) {
  ebb::release_memory();
  const long before = most_in_use = in_use();
  finished = 0;
  try {
    action();
    check::that(false, "an error is thrown", line);
  } catch (const Exception& error) {
    check::that(std::strstr(error.what(), words) != nullptr, error.what(), line);
  }
  ebb::release_memory();
  check::that(finished == 1, "the function ran to its end, once", line);
  check::that(in_use() - before < 1 << 16, "nothing leaks", line);
  check::that(most_in_use - before < 80 << 20, "memory stays near the limit", line);
  check::that(mutex.try_lock(), "the lock is free", line);
  mutex.unlock();
}

double throws_inside(const double* x) {
  const std::vector<double> work(100000, x[0]);
  ++finished;
  if (x[0] > 0) throw std::domain_error("outside the domain");
  return work[finished] * work[5];
}

}  // namespace

int main() {
  ebb::memory_limit(1 << 20);
  double d[3] = {};
  const double x[3] = {0.5, 0.25, 0.75};
  fails_cleanly([&] { ebb::split(arrays).primal(0.5, 12000000, d, nullptr); }, "at least");
  fails_cleanly([&] { ebb::gradient(frames)(0.5, 4000000, d, nullptr); }, "at least");
  fails_cleanly([&] { ebb::split(blocks).primal(0.5, 15000, d, nullptr); }, "at least");
  fails_cleanly([&] { ebb::gradient(terms)(x, 3, d, nullptr); }, "at least");
  fails_cleanly([&] { ebb::gradient(replayed_terms)(x, 3, d, nullptr); }, "but the limit is");
  fails_cleanly<std::domain_error>([&] { ebb::gradient(throwing_terms)(x, 3, d, nullptr); }, "the closure");
  fails_cleanly([&] { ebb::gradient(indirect)(0.5, d); }, "has no derivative");
  fails_cleanly([&] { ebb::jvp(indirect)(0.5, x); }, "has no derivative");
  fails_cleanly([&] { ebb::gradient(ruled)(0.5, d); }, "extents");
  fails_cleanly([&] { ebb::jvp(misshapen)(0.5, x); }, "the result");
  fails_cleanly([&] { ebb::jvp(returned)(0.5, x); }, "has no derivative");
  fails_cleanly([&] { ebb::split(returned).primal(0.5, d); }, "has no derivative");

  ebb::memory_limit(1 << 26);
  const auto hessian = ebb::hessian(throws_inside, 1);
  fails_cleanly<std::domain_error>([&] { hessian(x, d); }, "outside the domain");
  const double negative = -3;
  hessian(&negative, d);
  check::near(d[0], 2, "the Hessian after an exception");

  d[0] = 0;
  ebb::gradient(arrays)(0.5, 1, d, nullptr);
  check::near(d[0], 0.5, "the gradient after an error");
  return check::failures;
}
