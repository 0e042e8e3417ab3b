// flags: -O3 -march=native -fno-math-errno
// flags: -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
// The reverse sweep computes the same values and choices again, from arrays whose stores it has undone.
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

constexpr int cells = 100;
constexpr int group = 16;

Vector spread(const double* x, int n, int count) {
  Vector u(count);
  for (int i = 0; i < count; ++i) u[i] = x[i % n] / (1 + (i % 7));
  return u;
}

double weighted(const Vector& values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += values[i] * std::cos(i);
  return sum;
}

/// Returns the memory that a gradient takes when it has no limit.
std::size_t memory_of(const check::Derivatives& of) {
  check::Vector adjoint{};
  ebb::release_memory();
  of.gradient(check::point.data(), check::size, adjoint.data(), nullptr);
  return ebb::release_memory();
}

/// The positions of a group are written once for all the sites, in an array that lives for one probe.
double docking(const double* x, int n) {
  const Vector sites = spread(x, n, 40 * cells);
  Vector energies(group);
  for (int probe = 0; probe < n; ++probe) {
    double position[group];
    for (int pose = 0; pose < group; ++pose) position[pose] = x[probe] * (1 + (0.03 * pose));
    for (const double site : sites)
#pragma clang loop unroll(disable)
      for (int pose = 0; pose < group; ++pose) {
        const double gap = position[pose] - site;
        const double square = (gap * gap) + 0.01;
        const double inside = 0.3 - square;
        energies[pose] += 1e-3 * inside * inside * inside * (inside > 0 ? 1 : 0.25);
      }
  }
  return weighted(energies);
}

double swapped_stencil(const double* x, int n) {
  Vector now = spread(x, n, cells);
  Vector next = now;
  for (int step = 0; step < 20 * n; ++step) {
    for (int i = 1; i + 1 < cells; ++i)
      next[i] = now[i] + (0.05 * (now[i - 1] * now[i + 1] - now[i] * now[i]) * (1 + now[i + 1]));
    now.swap(next);
  }
  return weighted(now) * next[5];
}

/// Each iteration reads what the one before it wrote, and the second loop also what it has just written.
double stencils_in_place(const double* x, int n) {
  Vector u = spread(x, n, cells);
  Vector v = u;
  for (int step = 0; step < 20 * n; ++step) {
    for (int i = 1; i + 1 < cells; ++i) u[i] += 0.01 * (u[i - 1] * u[i + 1] - u[i] * u[i]) * u[i - 1];
    for (int i = 1; i + 1 < cells; ++i) {
      v[i] += 1e-3 * v[i - 1] * v[i + 1] * v[i];
      v[i - (step % 2)] -= 1e-3 * v[i * 3 % cells] * v[i] * u[i];
    }
  }
  return weighted(u) * weighted(v);
}

/// The pointers are the same array in every third step.
double sometimes_aliased(const double* x, int n) {
  Vector a = spread(x, n, cells);
  Vector b = a;
  for (int step = 0; step < 20 * n; ++step) {
    const double* from = (step % 2 == 0 ? a : b).data();
    double* to = (step % 3 == 0 ? a : b).data();
    for (int i = 1; i + 1 < cells; ++i)
      if (i % 11 != 0) to[i] = from[i] + (0.01 * (from[i - 1] * from[i + 1] - from[i] * from[i]));
    for (int i = 1; i + 1 < cells; ++i) to[i] = from[i] - (0.01 * from[i - 1] * from[i + 1] * from[i]);
  }
  return weighted(a) * weighted(b);
}

/// Some iterations store twice to one entry, so its two old values must be put back in the right order.
double stores_twice(const double* x, int n) {
  Vector u = spread(x, n, cells);
  double total = 0;
  for (int step = 0; step < n; ++step) {
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < cells; ++j) total = (0.5 * total) + (u[j] * u[(i + j) % cells]);
    for (int i = 0; i < cells; ++i) {
      u[i] = 0.9 * u[i] + 0.01 * total;
      if (i % 3 == step % 3) u[i * (n / check::size)] += 0.1;
    }
  }
  return total;
}

/// The test is of a rounding error, which is zero unless the product is fused with the sum.
void choices_are_those_of_the_value() {
  const auto chosen = [](const Vector& x, double third, Vector& y) {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] = x[i] * (x[i] * third - 1 < 0 ? 2 : 5);
  };
  const Vector x(cells, 3);
  Vector y(cells);
  Vector dx(cells);
  Vector dy(cells, 1);
  ebb::gradient(chosen, "x")(x, 1.0 / 3, y, &dx, nullptr, &dy);
  for (int i = 0; i < cells; ++i) check::near(dx[i], y[i] / 3, "the slope of the side that was taken");
}

constexpr int side = 12;
double field[side][side][3];
double moved[side][side][3];
double* planes = nullptr;

/// One nest wraps around a global array, and the other has inner loops over the planes behind a global pointer.
double nests_of_globals(const double* x, int n) {
  Vector storage = spread(x, n, 3 * n * n);
  planes = storage.data();
  for (int i = 0; i < side; ++i)
    for (int j = 0; j < side; ++j)
      for (int q = 0; q < 3; ++q) field[i][j][q] = x[(i + j + q) % n];
  for (int step = 0; step < 4 * n; ++step) {
    for (int i = 0; i < side; ++i)
      for (int j = 0; j < side; ++j)
        for (int q = 0; q < 3; ++q) moved[(i + q) % side][(j + side - 1) % side][q] = std::sin(field[i][j][q]);
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n - (step % 2 * n); ++j)
        for (int q = 0; q < n / 4; ++q) {
          double& entry = planes[(((q * n) + i) * n) + j];
          entry += 0.01 * entry * moved[i][j][q];
          field[i][j][q] = moved[i][j][q] + (0.1 * entry);
        }
  }
  planes = nullptr;
  return weighted(storage) + field[3][4][1];
}

/// One repetition is too large to tape under the limit of `fits`.
double repeated_batch(const double* x, int n) {
  Vector results(8 * n);
  for (int repetition = 0; repetition < n / 6; ++repetition)
    for (int item = 0; item < 8 * n; ++item) {
      double value = x[item % n];
      for (int outer = 0; outer < n; ++outer)
        for (int inner = 0; inner < 8 * n; ++inner) value += 1e-3 * std::sin(value * x[outer]);
      results[item] = value;
    }
  return weighted(results) * results[3];
}

void run_steps(Vector& u, int steps) {
  for (int step = 0; step < steps; ++step) {
    double slopes[u.size()];
    for (std::size_t i = 1; i < u.size(); ++i) slopes[i] = std::sin(u[i] * u[i - 1]);
    for (std::size_t i = 1; i < u.size(); ++i) u[i] += 1e-3 * slopes[i];
  }
}

/// The array of variable length belongs to one step, so a checkpoint may fall within a call.
double outputs_of_steps(const double* x, int n) {
  Vector u = spread(x, n, cells);
  for (int output = 0; output < n / 6; ++output) run_steps(u, 40 * n);
  return weighted(u);
}

}  // namespace

int main() {
  CHECK_MODES(docking);
  check::that(memory_of(DERIVATIVES(docking)) < check::size * 40 * cells * group / 2, "a pair takes no tape");
  CHECK_MODES(swapped_stencil);
  check::fits(DERIVATIVES(swapped_stencil), 4);
  CHECK_MODES(stencils_in_place);
  check::fits(DERIVATIVES(stencils_in_place), 4);
  CHECK_MODES(sometimes_aliased);
  check::fits(DERIVATIVES(sometimes_aliased), 4);
  CHECK_MODES(stores_twice);
  choices_are_those_of_the_value();
  CHECK_MODES(nests_of_globals);
  CHECK_MODES(repeated_batch);
  check::fits(DERIVATIVES(repeated_batch), 8);
  check::fits(DERIVATIVES(outputs_of_steps), 8);
  return check::failures;
}
