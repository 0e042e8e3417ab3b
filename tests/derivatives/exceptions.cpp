// Exceptions that are caught inside the function.
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../support/check.hpp"

double descend(double x, int n) {
  if (x > 1.3) throw std::range_error("too large: " + std::to_string(n));
  return n == 0 ? x : x * descend(x * 1.05, n - 1);
}

double caught_from_recursion(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    try {
      sum += descend(x[i], 3);
    } catch (const std::range_error&) {
      sum += std::sin(x[i]);
    }
  }
  return sum;
}

void fill_until_large(std::vector<double>& out, const double* x, int n) {
  if (n == 0) return;
  const std::vector<double> local(3, x[0] * x[0]);
  out.push_back(local[2] * (out.empty() ? 1 : out.back()));
  if (x[0] > 1.4) throw std::domain_error("large");
  fill_until_large(out, x + 1, n - 1);
}

double keeps_partial_work(const double* x, int n) {
  std::vector<double> out;
  try {
    fill_until_large(out, x, n);
  } catch (const std::exception& error) {
    out.push_back(out[1] * static_cast<double>(std::strlen(error.what())));
  }
  double sum = 0;
  for (const double value : out) sum += value;
  return sum;
}

double thrown_number(const double* x, int) {
  try {
    throw x[0] * x[1];
  } catch (const double value) {
    return value * x[2];
  }
}

struct Diverged : std::runtime_error {
  Diverged(double last, std::vector<double> path)
      : std::runtime_error("diverged"), residual(last), history(std::move(path)) {}
  double residual;
  std::vector<double> history;
};

double iterate(double x, int steps) {
  if (steps == 0) throw Diverged(x * x, {x, 2 * x});
  return iterate(std::cos(x), steps - 1);
}

double thrown_object(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    try {
      sum += iterate(x[i], i % 3);
    } catch (const Diverged& error) {
      sum += error.residual * error.history[1];
    }
  }
  return sum;
}

struct AddsOnExit {
  double& total;
  double amount;
  ~AddsOnExit() { total += amount * total; }
};

double guarded(double x, double& total, int depth) {
  const AddsOnExit guard{total, x};
  const auto owned = std::make_unique<double>(x * x);
  if (depth == 0) throw 1;
  try {
    return guarded(*owned, total, depth - 1);
  } catch (const std::exception&) {
    return 0;
  }
}

double destructors_run(const double* x, int) {
  double total = x[1];
  try {
    guarded(x[0], total, 2);
  } catch (int) {
    total *= x[2];
  }
  return total;
}

double rethrown(const double* x, int) {
  double value = x[3];
  try {
    try {
      value *= descend(x[4], 1);
    } catch (...) {
      value *= x[5];
      throw;
    }
  } catch (const std::runtime_error&) {
    value *= value;
  }
  return value + std::uncaught_exceptions();
}

double out_of_range(const double* x, int n) {
  const std::vector<double> values(x, x + n);
  double product = 1;
  try {
    for (std::size_t i = 0;; i += 2) product *= values.at(i);
  } catch (const std::out_of_range&) {
    return product;
  }
}

double retried(const double* x, int) {
  double start = x[4];
  for (;;) {
    try {
      return descend(start, 4);
    } catch (const std::range_error&) {
      start *= x[1];
    }
  }
}

double escapes(const double* x, int n) {
  const std::vector<double> copy(x, x + n);
  return descend(copy[4] * copy[2], 2);
}

void escaping_leaves_the_thread_fit() {
  const auto throws = [](const auto& action) {
    try {
      action();
    } catch (const std::range_error&) {
      return true;
    }
    return false;
  };
  check::Vector d{};
  const double* x = check::point.data();
  check::that(throws([&] { ebb::gradient(escapes)(x, check::size, d.data(), nullptr); }), "gradient throws");
  check::that(throws([&] { ebb::jvp(escapes)(x, check::size, d.data(), nullptr); }), "jvp throws");
  check::that(throws([&] { ebb::split(escapes).primal(x, check::size, d.data(), nullptr); }), "split throws");
  check::that(d == check::Vector{}, "the adjoint is untouched");
}

int main() {
  escaping_leaves_the_thread_fit();
  CHECK_MODES(caught_from_recursion);
  CHECK_MODES(keeps_partial_work);
  CHECK_MODES(thrown_number);
  CHECK_MODES(thrown_object);
  CHECK_MODES(destructors_run);
  CHECK_MODES(rethrown);
  CHECK_MODES(out_of_range);
  CHECK_MODES(retried);
  return check::failures;
}
