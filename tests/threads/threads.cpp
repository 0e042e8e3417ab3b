// Functions that start and join threads of their own, in every mode.
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "../support/check.hpp"
#if __cplusplus >= 202002L
#include <barrier>
#include <latch>
#endif

namespace {

int workers = 0;
constexpr int terms = 60;

double term(const double* x, int n, int i) { return std::sin((x[i % n] * x[((7 * i) + 3) % n]) + (0.01 * i)) * x[0]; }

/// The calling thread takes the last share itself.
template <class Work>
void on_all(const Work& work) {
  std::vector<std::thread> threads;
  threads.reserve(workers);
  for (int number = 0; number < workers; ++number) threads.emplace_back(work, number);
  work(workers);
  for (std::thread& thread : threads) thread.join();
}

double steps(const double* x, int n) {
  std::vector<double> now(x, x + n);
  std::vector<double> next(n);
  for (int step = 0; step < 4; ++step) {
    on_all([&](int number) {
      for (int i = number; i < n; i += workers + 1) next[i] = std::sin(now[i] * now[(i + 1) % n]) + x[0];
    });
    now.swap(next);
  }
  return now[0] * now[n - 1];
}

/// The threads multiply in any order, so each factor's adjoint depends on the order that they had.
double locked_product(const double* x, int n) {
  std::mutex lock;
  double product = 1;
  on_all([&](int number) {
    for (int i = number; i < terms; i += workers + 1) {
      const double factor = 1 + (term(x, n, i) / 8);
      const std::lock_guard guard(lock);
      product *= factor;
    }
  });
  return product;
}

double exchanged_sum(const double* x, int n) {
  std::atomic<double> total{0};
  std::atomic<int> next{0};
  on_all([&](int) {
    for (int i = next++; i < terms; i = next++) {
      const double amount = term(x, n, i);
      for (double seen = total.load(); !total.compare_exchange_weak(seen, seen + amount);) {
      }
    }
  });
  return total.load() * x[1];
}

void scale(double factor, std::vector<double> own, double& result) { result = factor * own[0] * own[1]; }

/// The numbers are copied into the thread's state, which the thread frees.
double arguments(const double* x, int /*n*/) {
  double result = 0;
  std::thread outer([&result, x] {
    std::thread inner(scale, x[0], std::vector{x[1], x[2]}, std::ref(result));
    inner.join();
    result *= x[3];
  });
  const double meanwhile = x[0] * x[3];
  std::thread([] {}).join();
  outer.join();
  return result * meanwhile;
}

thread_local const void* pool_of_thread = nullptr;

class Pool {
 public:
  Pool() {
    for (int number = 0; number <= workers; ++number) threads_.emplace_back([this] { serve(); });
  }
  ~Pool() {
    add(nullptr);
    for (std::thread& thread : threads_) thread.join();
  }

  void add(std::function<void()> job) {
    const std::lock_guard guard(lock_);
    jobs_.push_back(std::move(job));
    changed_.notify_all();
  }

 private:
  void serve() {
    pool_of_thread = this;
    for (;;) {
      std::unique_lock guard(lock_);
      changed_.wait(guard, [&] { return !jobs_.empty(); });
      if (!jobs_.front()) return;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      guard.unlock();
      job();
    }
  }

  std::mutex lock_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
};

/// The output is an argument, which a thread outside the function could reach too.
void fill_by_pool(const double* x, int n, double* y) {
  Pool pool;
  for (int i = 0; i < terms; ++i) pool.add([=] { y[i] = term(x, n, i); });
}

/// Each job is a std::function that shares a task with its future.
double futures_from_pool(const double* x, int n) {
  Pool pool;
  std::vector<std::future<double>> results;
  for (int i = 0; i < n; ++i) {
    const auto task = std::make_shared<std::packaged_task<double()>>([=] { return term(x, n, i); });
    results.push_back(task->get_future());
    pool.add([task] { (*task)(); });
  }
  double total = 0;
  for (std::future<double>& result : results) total += result.get();
  return total;
}

struct Solver {
  virtual ~Solver() = default;
  void square() { value *= value; }

  double value = 0;
};

double member_function(const double* x, int /*n*/) {
  Solver solver;
  solver.value = x[0] * x[1];
  std::thread(&Solver::square, &solver).join();
  return solver.value;
}

double halves(const double* x, int n, int begin, int end) {
  if (end - begin <= terms / 4) return term(x, n, begin) * term(x, n, end);
  std::future<double> left = std::async(std::launch::async, halves, x, n, begin, (begin + end) / 2);
  const double right = halves(x, n, (begin + end) / 2, end);
  return left.get() + std::sin(right);
}

double futures(const double* x, int n) {
  auto deferred = std::async(std::launch::deferred, [x] { return std::vector{x[0] * x[1], x[2]}; });
  const std::shared_future<double> shared = std::async([x] { return x[3] * x[4]; }).share();
  std::promise<double> promise;
  std::packaged_task<double(double)> task([later = promise.get_future().share()](double a) { return a * later.get(); });
  std::future<double> product = task.get_future();
  std::thread waiter(std::move(task), x[5]);
  promise.set_value(shared.get() * x[6]);
  waiter.join();
  return (halves(x, n, 0, terms) * deferred.get()[0]) + (product.get() * shared.get());
}

/// What a thread did before it threw still counts.
double caught(const double* x, int /*n*/) {
  double kept = 0;
  auto failing = std::async(std::launch::async, [&]() -> double {
    kept = x[0] * x[1];
    if (kept > 0) throw std::domain_error("positive");
    return kept;
  });
  try {
    return failing.get();
  } catch (const std::domain_error&) {
    return kept * x[2];
  }
}

double once(const double* x, int /*n*/) {
  std::once_flag flag;
  double cached = 0;
  std::vector<double> parts(workers + 1);
  on_all([&](int number) {
    std::call_once(flag, [&] { cached = x[0] * x[1]; });
    parts[number] = cached * x[number];
  });
  return parts.front() + parts.back();
}

struct Share {
  const double* x;
  double* all;
  int number;
  pthread_barrier_t* barrier;
  double result;
};

void* run_share(void* given) {
  Share& share = *static_cast<Share*>(given);
  share.all[share.number] = share.x[share.number] * share.x[0];
  pthread_barrier_wait(share.barrier);
  share.result = share.all[(share.number + 1) % 3] * share.all[share.number];
  pthread_exit(nullptr);
}

double posix(const double* x, int /*n*/) {
  double all[3];
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 3);
  Share shares[3];
  pthread_t threads[3];
  for (int number = 0; number < 3; ++number) {
    shares[number] = {x, all, number, &barrier, 0};
    if (pthread_create(&threads[number], nullptr, run_share, &shares[number]) != 0) std::abort();
  }
  double total = 0;
  for (int number = 0; number < 3; ++number) {
    pthread_join(threads[number], nullptr);
    total += shares[number].result;
  }
  pthread_barrier_destroy(&barrier);
  return total;
}

#if __cplusplus >= 202002L
double in_phases(const double* x, int n) {
  std::vector<double> state(x, x + n);
  std::atomic<double> total{0};
  std::barrier phase(3);
  std::latch done(2);
  const auto work = [&](int number) {
    for (int step = 0; step < 3; ++step) {
      const double value = std::sin(state[number] * state[(number + 1) % 3]);
      phase.arrive_and_wait();
      state[number] = value + x[step];
      phase.arrive_and_wait();
    }
    total.fetch_add(state[number]);
    if (number > 0) done.count_down();
  };
  const std::jthread first(work, 1);
  const std::jthread second([&](const std::stop_token&) { work(2); });
  work(0);
  done.wait();
  return total * state[2];
}
#endif

double throws_after_start(double x) {
  const auto square = std::async(std::launch::async, [x] { return x * x; }).share();
  if (x < 0) throw std::range_error("negative");
  return square.get();
}

std::thread started_outside;

double joins_another(double x) {
  double y = 0;
  std::thread([&] { y = x * x; }).join();
  started_outside.join();
  return y;
}

void reports_errors() {
  double slope = 0;
  bool has_thrown = false;
  try {
    ebb::gradient(throws_after_start)(-1, &slope);
  } catch (const std::range_error&) {
    has_thrown = true;
  }
  check::that(has_thrown, "the function's exception reaches the caller");
  ebb::gradient(throws_after_start)(3, &slope);
  check::near(slope, 6, "the gradient after an exception");

  started_outside = std::thread([] {});
  check::throws([&] { ebb::gradient(joins_another)(3, &slope); }, "a thread that the function did not start");

  const std::size_t usual = ebb::memory_limit(64);
  check::throws([] { ebb::gradient(locked_product)(check::point.data(), check::size, nullptr, nullptr); },
                "memory_limit");
  ebb::memory_limit(usual);
}

void fills_an_argument() {
  std::vector<double> y(terms);
  std::vector<double> seeds(terms);
  seeds[5] = 1;
  check::Vector found{};
  check::Vector expected{};
  ebb::gradient(fill_by_pool)(check::point.data(), check::size, y.data(), found.data(), nullptr, seeds.data());
  ebb::gradient(term)(check::point.data(), check::size, 5, expected.data(), nullptr, nullptr);
  for (int i = 0; i < check::size; ++i) check::near(found[i], expected[i], "an entry from a pool");
}

}  // namespace

int main() {
  for (const int count : {0, 1, 5}) {
    workers = count;
    CHECK_MODES(steps);
    CHECK_MODES(locked_product);
    CHECK_MODES(exchanged_sum);
    CHECK_MODES(once);
    CHECK_MODES(futures_from_pool);
    fills_an_argument();
  }
  CHECK_MODES(arguments);
  CHECK_MODES(member_function);
  CHECK_MODES(futures);
  CHECK_MODES(caught);
  CHECK_MODES(posix);
#if __cplusplus >= 202002L
  CHECK_MODES(in_phases);
#endif
  reports_errors();
  return check::failures;
}
