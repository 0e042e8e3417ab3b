// flags: -O2 -march=native
// flags: -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
// Shadows that are looked up by address keep their derivatives while the table joins and moves them.
#include <cstring>
#include <stdexcept>
#include <vector>

#include "../support/check.hpp"

namespace {

constexpr int cells = 700;
constexpr int side = 40;

double field[cells];
double flux[cells];
float rough[cells];
double grid[side][side];
std::vector<std::vector<double>> rows(side, std::vector<double>(100));

double weighted(const double* values, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i] * std::cos(i);
  return sum;
}

/// Each loop reaches further than the last, in either direction.
double growing_ranges(const double* x, int n) {
  for (int reach = 20; reach <= cells / 2; reach += 55) {
    const int first = (cells / 2) - reach;
    const int last = (cells / 2) + reach - 1;
    for (int i = first; i <= last; ++i)
      flux[i] = reach == 20 || std::abs(i - (cells / 2)) >= reach - 56 ? x[i % n] : field[i];
    for (int i = last - 1; i > first; --i) field[i] = (0.4 * (flux[i - 1] + flux[i + 1])) + (0.1 * flux[i] * flux[i]);
  }
  return weighted(field + 1, cells - 2);
}

double gathers_beside_steps(const double* x, int n) {
  for (int i = 0; i < cells; ++i) field[i * 37 % cells] = x[i % n], flux[i] = 0;
  for (int i = 0; i < cells; ++i) flux[i * 11 % cells] += field[i] * field[i * 13 % cells];
  for (int i = 0; i < cells; ++i)
    if (i % 3 == 0) flux[i] *= field[cells - 1 - i];
  return weighted(flux, cells);
}

double columns_and_rows(const double* x, int n) {
  for (int j = 0; j < side; ++j)
    for (int i = 0; i < side; ++i) grid[i][j] = x[(i + j) % n];
  for (int i = side - 1; i >= 0; --i)
    for (int j = 0; j < 100; ++j) rows[i][j] = grid[i][j % side] * grid[j % side][i];
  double sum = 0;
  for (int i = 1; i < side; ++i) sum += weighted(rows[i].data(), 100) * rows[i - 1][i] / side;
  return sum;
}

double overlapping_copies(const double* x, int n) {
  for (int i = 0; i < 100; ++i) field[i] = x[i % n];
  for (int length = 100; 2 * length <= cells; length += 100) {
    std::memmove(field + 100, field, length * sizeof(double));
    for (int i = 0; i < length; ++i) field[i] *= field[i + 1];
    std::memmove(field + 1, field + 3, length * sizeof(double));
  }
  return weighted(field, 400);
}

double two_precisions(const double* x, int n) {
  for (int i = 0; i < cells; ++i) rough[i] = static_cast<float>(field[i] = x[i % n]);
  for (int i = 1; i < cells; ++i) flux[i] = rough[i - 1] * field[i];
  return weighted(flux + 1, cells - 1);
}

struct [[gnu::packed]] Record {
  char tag;
  double value;
};
Record records[100];

double misaligned(const double* x, int n) {
  for (int i = 0; i < 100; ++i) records[i].value = x[i % n];
  for (int i = 1; i < 100; ++i) records[i].value += 0.3 * std::sin(records[i - 1].value);
  return records[99].value * records[50].value;
}

double with_workspace(double x, double* work, int n) {
  for (int i = 0; i < n; ++i) work[i] = x * i;
  for (int i = 1; i < n; ++i) field[i] = work[i] * work[i - 1];
  return field[n - 1] + work[1];
}

double last_cost = 0;

/// The store is the last use of the global, but the caller may pass that global as `x`.
double logs_cost(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < 4000; ++i) sum += std::sin(x[i % n] * i / 4000);
  last_cost = sum;
  return sum;
}

double reads_cost_again(const double* x, int n) {
  const double* again = n > 0 ? &last_cost : x;
  last_cost = x[0] * x[1];
  double sum = 0;
  for (int i = 0; i < 10 * n; ++i) sum += std::sin(*again * x[i % n]);
  last_cost = sum;
  return sum;
}

std::array<double, 100> checked;

double past_the_end(double x, std::size_t count) {
  for (std::size_t i = 0; i < count - 1; ++i) checked.at(i) = x * i;
  return checked[1];
}

double wide[1024][1024];

double one_column(const double* x, int n) {
  for (int i = 0; i < 1000 + n; ++i) wide[i][5] = x[i % n];
  double sum = 0;
  for (int i = 1; i < 1000 + n; ++i) sum += wide[i][5] * wide[i - 1][5];
  return sum;
}

/// The table holds the shadows that a loop uses, and not all that its bounds span.
void ranges_stay_small() {
  bool is_caught = false;
  try {
    ebb::differentiate(past_the_end, "x")(2, 0);
  } catch (const std::out_of_range&) {
    is_caught = true;
  }
  check::that(is_caught, "the exception of a loop that would run past the end");
  check::Vector adjoint{};
  auto [value, context] = ebb::split(one_column).primal(check::point.data(), check::size, adjoint.data(), nullptr);
  context.propagate(1);
  check::that(context.bytes() < sizeof wide / 8, "a column takes the shadows of its own pages");
}

}  // namespace

int main() {
  ranges_stay_small();
  CHECK_MODES(growing_ranges);
  CHECK_MODES(gathers_beside_steps);
  CHECK_MODES(columns_and_rows);
  CHECK_MODES(overlapping_copies);
  CHECK_MODES_IN_FLOAT(two_precisions);
  CHECK_MODES(misaligned);
  CHECK_MODES(logs_cost);
  CHECK_MODES(reads_cost_again);
  check::fits(DERIVATIVES(logs_cost), 8);

  // The same loop meets a workspace with an adjoint, one without, and one that is the global itself.
  std::vector<double> work(cells);
  std::vector<double> d_work(cells);
  for (const int n : {2, 17, cells})
    for (double* adjoint : {d_work.data(), static_cast<double*>(nullptr)}) {
      double dx = 0;
      ebb::gradient(with_workspace)(3, work.data(), n, &dx, adjoint, nullptr);
      check::near(dx, (6.0 * (n - 1) * (n - 2)) + 1, "through a workspace");
    }
  double dx = 0;
  ebb::gradient(with_workspace)(3, flux, cells, &dx, nullptr, nullptr);
  check::near(dx, (6.0 * (cells - 1) * (cells - 2)) + 1, "through a global as the workspace");
  return check::failures;
}
