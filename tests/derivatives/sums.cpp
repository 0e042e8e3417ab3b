// Sums that can be reversed term by term, and near misses that cannot.
#include <vector>

#include "../support/check.hpp"

namespace {

double with_scratch(const double* x, int n) {
  std::vector<double> w(n);
  double total = x[0];
  for (int p = 0; p < n; ++p) {
    for (int i = 0; i < n; ++i) w[i] = x[i] * x[p];
    for (int i = 1; i < n; ++i) w[i] += std::sin(w[i - 1]);
    total -= w[p] * w[n - 1];
  }
  return 3 - (total / n);
}

double scratch_partly_written(const double* x, int n) {
  std::vector<double> w(n, x[1]);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    for (int i = 1; i < n; ++i) w[i] = x[i] * x[p];
    for (int i = 0; i < n; ++i) total += std::sin(w[i]);
    w[0] = w[n - 1] * w[0];
  }
  return total;
}

double scratch_written_less_each_time(const double* x, int n) {
  std::vector<double> w(n);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    for (int i = 0; i < n - p; ++i) w[i] = x[i] * x[p];
    for (int i = 0; i < n; ++i) total += std::sin(w[i]);
  }
  return total;
}

double scratch_copied_short(const double* x, int n) {
  std::vector<double> w(n, x[0]);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    std::transform(x, x + n - 1, w.begin(), [&](double v) { return v * x[p]; });
    for (const double entry : w) total += std::sin(entry);
    w.back() *= w[p];
  }
  return total;
}

double scratch_sometimes_written(const double* x, int n) {
  std::vector<double> w(n);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    if (p % 3 == 0)
      for (int i = 0; i < n; ++i) w[i] = x[i] * x[p];
    for (int i = 0; i < n; ++i) total += std::sin(w[i] + p);
  }
  return total;
}

double scratch_read_afterwards(const double* x, int n) {
  std::vector<double> w(n);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    for (int i = 0; i < n; ++i) w[i] = x[i] * x[p];
    total += std::sin(w[p]);
  }
  return total + w[2];
}

double input_overwritten_afterwards(const double* x, int n) {
  std::vector<double> w(x, x + n);
  double total = 0;
  for (int i = 0; i < n; ++i) total += w[i] * w[n - 1 - i];
  for (int i = 0; i < n; ++i) w[i] = std::cos(x[i]);
  return total + w[n / 2];
}

double seed_depends_on_sum(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i] * x[i];
  return total > 1 ? -total : total;
}

double seed_depends_on_branch(const double* x, int n) {
  double total = 0;
  double other = 0;
  for (int i = 0; i < n; ++i) total += x[i] * x[i];
  if (x[0] < 1) {
    for (int i = 0; i < n; ++i) other += std::sin(x[i]);
    return other;
  }
  return total;
}

double sum_is_reset(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total = (x[i] > 1.3 ? 0 : total) + (x[i] * x[0]);
  return total;
}

double two_sums(const double* x, int n) {
  double a = 0;
  double b = x[3];
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) a += x[i] * x[j];
    if (x[i] > 0.8) b -= std::exp(x[i]);
  }
  for (int i = 0; i < n; ++i) a += std::sin(x[i]);
  return (a * x[1]) - (2 * b) + a;
}

double buffer_handed_on(const double* x, int n) {
  std::vector<double> previous(x, x + n);
  double total = 0;
  for (int p = 0; p < n; ++p) {
    std::vector<double> next(n);
    for (int i = 0; i < n; ++i) next[i] = std::sin(previous[i] * x[p]);
    total += next[p];
    previous = std::move(next);
  }
  return total;
}

double shifted_in_place(const double* x, int n) {
  std::vector<double> w(x, x + n);
  for (int i = 0; i + 1 < n; ++i) w[i] = w[i + 1] * x[i];
  for (int i = 0; i + 1 < n; ++i) w[i + 1] *= w[i];
  return w[n - 1] + w[3];
}

template <std::size_t... Step>
double unrolled(const double* x, double y, std::index_sequence<Step...>) {
  ((y = y > 0.9 ? y * x[Step % check::size] : std::sin(y + x[Step % check::size])), ...);
  return y;
}

// Too many values for registers, in a term and in the function.
double long_terms(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n / 6; ++i) total += unrolled(x, x[i], std::make_index_sequence<200>{});
  return total;
}

double long_function(const double* x, int) { return unrolled(x, x[0], std::make_index_sequence<200>{}); }

}  // namespace

int main() {
  CHECK_MODES(with_scratch);
  CHECK_MODES(scratch_partly_written);
  CHECK_MODES(scratch_written_less_each_time);
  CHECK_MODES(scratch_copied_short);
  CHECK_MODES(scratch_sometimes_written);
  CHECK_MODES(scratch_read_afterwards);
  CHECK_MODES(input_overwritten_afterwards);
  CHECK_MODES(seed_depends_on_sum);
  CHECK_MODES(seed_depends_on_branch);
  CHECK_MODES(sum_is_reset);
  CHECK_MODES(two_sums);
  CHECK_MODES(buffer_handed_on);
  CHECK_MODES(shifted_in_place);
  CHECK_MODES(long_terms);
  CHECK_MODES(long_function);
  return check::failures;
}
