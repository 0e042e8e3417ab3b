// flags: -O2
// flags: -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
// The rewrites that shrink the tape leave the derivative as it is, and the tape is as small as they promise.
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

constexpr int bodies = 150;
constexpr int cells = 200;

Vector spread(const double* x, int n, int count) {
  Vector u(count);
  for (int i = 0; i < count; ++i) u[i] = x[i % n];
  return u;
}

double weighted(const Vector& values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += values[i] * std::cos(i);
  return sum;
}

std::size_t tape_bytes(const check::Derivatives& of) {
  check::Vector adjoint{};
  return of.primal(check::point.data(), check::size, adjoint.data(), nullptr).context.bytes();
}

// Pairs beyond a cut-off. The bodies lie so that no distance is near it.

/// A range of 0 leaves every pair idle, and one of 1e9 none.
template <int Range>
double pair_forces(const double* x, int n) {
  Vector p = spread(x, n, 2 * bodies);
  Vector force(p.size());
  for (int i = 0; i < bodies; ++i) p[2 * i] = (3 * i) + (0.1 * p[2 * i]);
  double energy = x[0];
  for (int step = 0; step < 10; ++step) {
    for (int i = 0; i < bodies; ++i)
      for (int j = 0; j < bodies; ++j) {
        if (j == i) continue;
        const double dx = p[2 * i] - p[2 * j];
        const double dy = p[(2 * i) + 1] - p[(2 * j) + 1];
        const double square = (dx * dx) + (dy * dy);
        if (square > Range) continue;
        if (j > i) energy += 0.01 / square;
        force[2 * j] -= dx / square;
        force[(2 * i) + 1] += dy / square;
      }
    for (int i = 0; i < 2 * bodies; ++i) p[i] += 1e-3 * force[i];
  }
  return energy + weighted(force);
}

/// The values that an idle iteration leaves behind are used after the loop, or in the next iteration.
double leaves_values(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) {
    double square = 0;
    double previous = x[i];
    for (int j = 0; j < n; ++j) {
      square = (x[i] * x[j]) + (x[j] * x[j]);
      if (square < 1.01) total = std::sin(total) + square;
      if (j == i + 3) break;
    }
    for (int j = 0; j < n; ++j) {
      const double product = (previous * x[j]) + (x[i] * x[i]);
      previous = 0.5 * product;
      if (product < 1.01) total = std::sin(total) + product;
    }
    total += 0.1 * square;
  }
  return total;
}

/// Both inner loops have idle iterations, and one exit leaves them at once.
double leaves_two_loops(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i)
    [&] {
      for (int j = 0; j < n; ++j) {
        const double outer = (x[i] * x[j]) + (x[j] * x[j]);
        if (outer > 2.01) continue;
        for (int k = 0; k < n; ++k) {
          const double inner = (outer * x[k]) + (x[k] * x[k]);
          if (inner < 2.51) total = std::sin(total) + inner;
          if (j + k == i + 7) return;
        }
      }
    }();
  return total;
}

// Temporaries.

double many_temporaries(const double* x, int n) {
  Vector u = spread(x, n, cells);
  for (int step = 0; step < 100; ++step) {
    Vector roomy;
    roomy.reserve(20000 + (step % 3));
    Vector smaller(cells + step);
    for (int i = 0; i < cells; ++i) smaller[i + step] = 0.5 * u[(i + 1) % cells];
    roomy.assign(smaller.begin() + step, smaller.end());
    for (int i = 0; i < cells; ++i) u[i] = (0.5 * u[i]) + roomy[i];
  }
  return weighted(u) * u[3];
}

/// The first block has its adjoints before the second is allocated, since its sum is reversed term by term.
double temporaries_of_terms(const double* x, int n) {
  double total = 0;
  for (int round = 0; round < n; ++round) {
    {
      const Vector first = spread(x, n, cells + round);
      for (const double value : first) total += std::sin(value * round) / cells;
    }
    Vector second = spread(x, n, cells);
    for (int i = 1; i < cells; ++i) second[i] *= std::cos(second[i - 1]);
    total += second.back();
  }
  return total;
}

double growing_vectors(const double* x, int n) {
  Vector u = spread(x, n, cells);
  for (int step = 0; step < 40; ++step) {
    Vector sums;
    Vector products;
    for (int i = 0; i < cells; ++i) {
      sums.push_back(0.5 * (u[i] + u[(i + 1) % cells]));
      if (i % 2 == 0) products.push_back(u[i] * u[cells - 1 - i]);
    }
    for (int i = 0; i < cells; ++i) u[i] = sums[i] + (1e-3 * products[i / 2]);
  }
  return weighted(u);
}

void reject_odd(int i) {
  if (i % 2 == 1) throw std::range_error("odd");
}

double grows_in_handler(const double* x, int n) {
  double total = x[0];
  for (int i = 0; i < n; ++i) try {
      reject_odd(i);
    } catch (...) {
      auto* room = static_cast<double*>(std::malloc(n * sizeof(double)));
      room[i] = total * x[i];
      total = std::sin(room[n - 1 - (n - 1 - i) % n]);
      std::free(room);
    }
  return total;
}

/// The first row is also the one that is written.
double tables_of_rows(const double* x, int n) {
  std::vector<Vector> table;
  table.reserve(n);
  for (int i = 0; i < n; ++i) table.push_back(spread(x, n, n));
  std::vector<Vector> history(1, spread(x, n, n));
  for (int step = 0; step < 200; ++step) {
    Vector next(n);
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) next[j] += history.back()[i] * table[i][j] / 10.7;
    history.push_back(next);
    for (int j = 0; j < n; ++j) history.back()[j] += 1e-3 * history[step + 1][0];
  }
  return std::log(history.back()[1]);
}

// Nests of time loops.

void relax(Vector& u, double rate) {
  for (int i = 1; i < cells; ++i) u[i] += rate * std::sin(u[i] * u[i - 1]);
}

int outputs_written = 0;

double with_outputs(const double* x, int n) {
  Vector u = spread(x, n, cells);
  double record = x[0];
  for (int output = 0; output < n / 4; ++output) {
    const double rate = 1e-3 * u[output];
    const Vector before = u;
    for (int step = 0; step < 20 * n * (output % 2 == 0 ? 1 : 0); ++step) relax(u, rate);
    record = (record * u[5]) + (before[7] * rate);
    ++outputs_written;
  }
  return record + weighted(u);
}

double three_levels(const double* x, int n) {
  Vector u = spread(x, n, cells);
  for (int day = 0; day < n / 6; ++day) {
    for (int step = 0; step < n; ++step) relax(u, -1e-3);
    double damping = u[day];
    for (int hour = 0; hour < n; ++hour) {
      for (int step = 0; step < n; ++step) {
        relax(u, 1e-3 * damping);
        if (day == 1 && hour == 9 && step == 5) return weighted(u) * damping;
        damping *= 0.999;
      }
      u[0] += 0.01 * damping;
    }
  }
  return u[0];
}

/// The array lives from one step to the next, in a stack frame that a checkpoint would end.
double with_variable_length(const double* x, int n) {
  Vector u = spread(x, n, cells);
  for (int output = 0; output < 2 * n; ++output) {
    double slopes[cells + n];
    for (int step = 0; step < n; ++step) {
      for (int i = 1; i < cells; ++i) slopes[i] = std::sin(u[i] * u[i - 1]);
      for (int i = 1; i < cells; ++i) u[i] += 1e-3 * slopes[i];
    }
  }
  return weighted(u);
}

/// The blocks of one step take the addresses of those of the last, which the undo log must not take for met.
double scatters(const double* x, int n) {
  Vector u = spread(x, n, 8 * cells);
  for (int step = 0; step < 25 * n; ++step) {
    Vector pull(cells);
    for (int k = 0; k < cells; ++k) pull[k * 7 % cells] += std::sin(u[8 * (k * 13 % cells)]);
    for (int k = 0; k < cells; ++k) u[(8 * ((k * 3 + step) % cells)) + (step / 100)] += 1e-3 * pull[k];
  }
  return weighted(u);
}

/// Many of the counters fall on the same line of any small cache.
double counts_in_little_memory() {
  static std::vector<int> counters(1 << 24);
  const auto count = [](double x, int steps) {
    Vector u(cells, x);
    for (int step = 0; step < steps; ++step) {
      for (int k = 0; k < 500; ++k) ++counters[std::size_t{4096} * k * k % counters.size()];
      for (double& value : u) value += 1e-20 * std::sin(value);
    }
    return u[3];
  };
  double slope = 0;
  const std::size_t usual = ebb::memory_limit(1 << 20);
  ebb::gradient(count)(1, 2000, &slope, nullptr);
  ebb::memory_limit(usual);
  return slope;
}

}  // namespace

int main() {
  CHECK_MODES(pair_forces<0>);
  CHECK_MODES(pair_forces<20>);
  CHECK_MODES(pair_forces<1000000000>);
  check::that(10 * tape_bytes(DERIVATIVES(pair_forces<20>)) < tape_bytes(DERIVATIVES(pair_forces<1000000000>)),
              "idle pairs take no tape");
  check::fits(DERIVATIVES(pair_forces<1000000000>), 3);
  CHECK_MODES(leaves_values);
  CHECK_MODES(leaves_two_loops);

  CHECK_MODES(many_temporaries);
  check::that(tape_bytes(DERIVATIVES(many_temporaries)) < 10 * 20000 * sizeof(double), "temporaries share shadows");
  CHECK_MODES(temporaries_of_terms);
  CHECK_MODES(growing_vectors);
  check::fits(DERIVATIVES(growing_vectors), 3);
  CHECK_MODES(grows_in_handler);
  CHECK_MODES(tables_of_rows);

  CHECK_MODES(with_outputs);
  outputs_written = 0;
  check::fits(DERIVATIVES(with_outputs), 8);
  check::that(outputs_written == 6, "each output is written once in each of two calls");
  CHECK_MODES(three_levels);
  check::fits(DERIVATIVES(three_levels), 6);
  check::fits(DERIVATIVES(with_variable_length), 3);
  check::fits(DERIVATIVES(scatters), 3);
  check::near(counts_in_little_memory(), 1, "beside a histogram");
  return check::failures;
}
