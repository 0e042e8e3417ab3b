// Coroutines, which only the variant for C++20 compiles.
#include <vector>

#include "../support/check.hpp"

#ifdef __cpp_impl_coroutine
#include <coroutine>

namespace {

template <class T>
class Generator {
 public:
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static): the language's protocol
  struct promise_type {
    T current{};

    Generator get_return_object() { return Generator(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T value) {
      current = value;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

  explicit Generator(std::coroutine_handle<promise_type> handle) : handle_(handle) {}
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;
  ~Generator() { handle_.destroy(); }

  bool advance() {
    handle_.resume();
    return !handle_.done();
  }
  [[nodiscard]] T value() const { return handle_.promise().current; }

 private:
  std::coroutine_handle<promise_type> handle_;
};

Generator<double> powers(double base) {
  for (double term = base;; term *= base) co_yield term;
}

Generator<int> evens(int end) {
  for (int i = 0; i < end; i += 2) co_yield i;
}

Generator<double> smoothed(const double* x, int n) {
  std::vector<double> seen;
  for (Generator<int> places = evens(n); places.advance();) {
    seen.push_back(x[places.value()]);
    co_yield seen.front() * std::sin(seen.back());
  }
}

double series(const double* x, int /*n*/) {
  Generator<double> terms = powers(x[0] * x[1]);
  double sum = 0;
  for (int i = 1; i < 5 && terms.advance(); ++i) sum += terms.value() / i;
  return sum;
}

double nested(const double* x, int n) {
  double product = 1;
  for (Generator<double> values = smoothed(x, n); values.advance();) product *= 1 + values.value();
  return product;
}

}  // namespace
#endif

int main() {
#ifdef __cpp_impl_coroutine
  CHECK_MODES(series);
  CHECK_MODES(nested);
#endif
  return check::failures;
}
