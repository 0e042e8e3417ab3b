// Loops that are long enough for each of the tuned forms, and the cases in which those forms must give way.
#include <algorithm>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

/// 300 numbers: more than one strip, and no whole number of vectors.
Vector spread(const double* x, int n) {
  Vector u(25 * n);
  for (std::size_t i = 0; i < u.size(); ++i) u[i] = x[(i * 7) % n] * (1 + (1e-3 * i));
  return u;
}

double weighted(const Vector& u) {
  double sum = 0;
  for (std::size_t i = 0; i < u.size(); ++i) sum += u[i] * u[i] / (3 + (i % 11));
  return std::sqrt(sum);
}

void stencil(const double* in, double* out, int count, int width) {
  for (int i = width + 3; i < count - width - 3; ++i)
    out[i] = 0.2 * ((in[i - 3] * in[i + 1]) + in[i] - in[i + 2] + (in[i - width] * in[i + width]));
}

/// A width of less than a vector makes the accumulations overlap, and so does working in place.
double stencils(const double* x, int n) {
  Vector a = spread(x, n);
  Vector b = a;
  for (int round = 0; round < n; ++round) {
    stencil(a.data(), round % 3 == 2 ? a.data() + (round % 2) : b.data(), static_cast<int>(a.size()),
            round * round / 4);
    a.swap(b);
  }
  return weighted(a) + weighted(b);
}

void blend(const double* old, const double* rate, double* out, int rows, int width) {
  for (int j = 1; j + 1 < rows; ++j)
    for (int i = 0; i < width; ++i)
      out[(j * (width + 2)) + i + 1] = (old[(j * (width + 2)) + i + 1] * 0.9) + (0.1 * std::cos(rate[(j * width) + i]));
}

std::array<double, 300> field;

/// The result goes to another array, to the same one, or to the same one a few places on. The shadows of the global are
/// looked up, and only some iterations touch it.
double flat_indices(const double* x, int n) {
  const Vector rate = spread(x, n);
  Vector u = rate;
  std::copy(rate.begin(), rate.end(), field.begin());
  for (int round = 0; round < n; ++round) {
    double* out = round % 3 == 0 ? field.data() : u.data() + (round % 3 == 1 ? 0 : round);
    blend(u.data(), round % 2 == 0 ? rate.data() : field.data(), out, 6, 3 * n);
    for (int i = 0; i < 25 * n + 40; ++i)
      if (i < 25 * n && u[i] > 0.8) u[i] += 0.1 * field[i];
  }
  return weighted(u) * field[50];
}

double falling_stencil(const double* x, int n) {
  const Vector u = spread(x, n);
  Vector v(u.size());
  for (std::size_t i = u.size() - 2; i > 0; --i) v[i] = u[i + 1] * u[i - 1];
  return weighted(v);
}

/// Gathers, a library call, arithmetic, scatters that collide, and a sum: one stage each.
double staged(const double* x, int n) {
  const Vector u = spread(x, n);
  double sum = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    const double a = x[(i * i) % n];
    const double radius = std::sqrt((a * a) + (u[i] * u[i]));
    const double turned = std::sin(radius) / (1 + radius);
    sum += (turned > 0.3 ? turned : a) / (2 + (a * u[i])) / std::sqrt(1 + (turned * turned));
  }
  return sum;
}

double extremes(const double* x, int n) {
  const Vector u = spread(x, n);
  double top = x[1];
  double unbeaten = x[2] - 5;
  double bottom = x[3];
  for (const double value : u) top = std::max(top, value);
  for (const double value : u) unbeaten = std::min(unbeaten, value);
  for (int i = 0; i < n; ++i) bottom = x[i] >= bottom ? bottom : x[i];
  return top * unbeaten * bottom;
}

/// It overwrites entries that earlier columns have read.
double factorised_in_place(const double* x, int n) {
  Vector a = spread(x, n);
  for (int i = 0; i < n; ++i) a[i * (n + 1)] += n;
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i) {
      double rest = a[(i * n) + j];
      for (int k = 0; k < std::min(i, j); ++k) rest -= a[(i * n) + k] * a[(k * n) + j];
      a[(i * n) + j] = i > j ? rest / a[j * (n + 1)] : rest;
    }
  a[5] *= a[7];
  return weighted(a);
}

double roots(const double* x, const double* weights, int count) {
  Vector y(count);
  for (int i = 0; i < count; ++i) y[i] = x[i] * std::sqrt(x[i]) * weights[i];
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += y[i] * weights[i] * weights[i];
  return sum;
}

void guards_hold_in_vectors() {
  Vector x(100, 4);
  Vector weights(100, 1);
  x[37] = 0;
  x[70] = NAN;
  weights[70] = 0;
  x[71] = NAN;
  Vector dx(100);
  ebb::gradient(roots, "x")(x.data(), weights.data(), 100, dx.data(), nullptr, nullptr);
  check::that(dx[37] == 0 && dx[70] == 0 && std::isnan(dx[71]), "zero times anything is zero, and NaN stays");
  check::that(std::count(dx.begin(), dx.end(), 3) == 97, "the other lanes");
}

void sums_round_as_in_the_plain_call() {
  check::Vector dx{};
  check::that(ebb::gradient(staged)(check::point.data(), check::size, dx.data(), nullptr) ==
                  staged(check::point.data(), check::size),
              "the same value");
}

}  // namespace

int main() {
  CHECK_MODES(stencils);
  CHECK_MODES(flat_indices);
  CHECK_MODES(falling_stencil);
  CHECK_MODES(staged);
  CHECK_MODES(extremes);
  CHECK_MODES(factorised_in_place);
  guards_hold_in_vectors();
  sums_round_as_in_the_plain_call();
  return check::failures;
}
