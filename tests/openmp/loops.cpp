// Loops whose sums go to private buffers in different ways, collapsed loops, and temporaries around regions.
#include <omp.h>

#include <climits>
#include <vector>

#include "../support/check.hpp"
#include "leaks.hpp"

namespace {

/// The extents are known only at run time.
struct Box {
  int layers;
  int rows;
  int columns;
} box;

std::vector<double> filled(const double* x, int n, std::size_t count) {
  std::vector<double> all(count);
  for (std::size_t i = 0; i < count; ++i) all[i] = std::sin(x[i % n] + (0.01 * static_cast<double>(i)));
  return all;
}

double weighed(const std::vector<double>& all) {
  double total = 0;
  for (std::size_t i = 0; i < all.size(); ++i) total += all[i] * std::cos(static_cast<double>(i));
  return total;
}

double collapsed(const double* x, int n) {
  const auto [layers, rows, columns] = box;
  const std::vector<double> in = filled(x, n, (layers * rows * (columns + 1)) + 1);
  std::vector<double> out(in.size());
  const int width = columns + 1;
  double total = x[0];
  int last = 0;
#pragma omp parallel for collapse(3) lastprivate(last)
  for (int layer = 0; layer < box.layers; ++layer)
    for (int row = 0; row < box.rows; ++row)
      for (int column = 0; column < box.columns; ++column) {
        last = (((layer * box.rows) + row) * width) + column;
        out[last] = in[last] * in[last + 1] * (layer == 1 ? x[1] : row - column);
      }
  const std::size_t height = layers * rows;
#pragma omp parallel for collapse(2) schedule(dynamic, 7) reduction(+ : total)
  for (std::size_t row = 0; row < height; ++row)
    for (std::size_t column = 1; column < static_cast<std::size_t>(width); column += 2)
      total += out[(row * width) + column - 1] * in[(row * width) + column];
  return total + weighed(out);
}

/// The quotients round towards zero, and the last number is the largest but one.
double divided_by_hand(const double* x, int n) {
  double total = 0;
  for (const int width : {box.columns + 1, -box.columns - 1})
    for (const int first : {-40, INT_MAX - 80}) {
#pragma omp parallel for reduction(+ : total)
      for (int i = 0; i < 80; ++i) {
        const int row = (first + i) / width;
        const int column = first + i - (row * width);
        total += std::sin((x[std::abs(row % n)] * column) + x[i % n]);
      }
    }
  return total;
}

/// Some addresses move in steps and others scatter, also onto what the thread itself has written.
double partly_scattered(const double* x, int n) {
  constexpr int block = 300;
  constexpr int blocks = 8;
  const std::vector<double> in = filled(x, n, block * blocks);
  std::vector<int> earlier(in.size());
  for (int i = 0; i < block * blocks; ++i) earlier[i] = (i / block * block) + (i % block * 5 / 7);
  std::vector<double> out(in.size(), x[2]);
#pragma omp parallel for schedule(static, 1)
  for (int first = 0; first < block * blocks; first += block)
    for (int i = first; i < first + block; ++i)
      out[i] = std::sin(out[earlier[i]] + (in[i] * in[earlier[i] * 37 % block]));
  std::vector<float> narrow(in.size());
#pragma omp parallel for
  for (int i = 0; i < block * blocks; ++i) narrow[i * 7 % (block * blocks)] = static_cast<float>(earlier[i]);
  return (weighed(out) / block) + (x[3] * narrow[7]);
}

/// The temporaries differ in size, and one of them lives on into the next step.
double with_temporaries(const double* x, int n) {
  std::vector<double> u = filled(x, n, 200);
  std::vector<double> before(u.size(), x[4]);
  for (int step = 0; step < 150; ++step) {
    std::vector<double> kept(u);
    for (const int count : {140 + (step % 5 * 15), 200, 130 + (step / 3)}) {
      std::vector<double> flux(count);
#pragma omp parallel for
      for (int i = 1; i < count; ++i) flux[i] = std::tanh(u[i - 1] - before[i]) * x[i % n];
#pragma omp parallel for
      for (int i = 1; i < count; ++i) u[i] += 0.002 * (flux[i] - flux[i - 1]);
    }
    before = std::move(kept);
  }
  return weighed(u);
}

}  // namespace

int main() {
  for (const int threads : {1, 2, 5}) {
    omp_set_num_threads(threads);
    for (const Box extents : {Box{3, 4, 19}, Box{2, 9, 1}, Box{1, 1, 40}, Box{2, 3, 0}, Box{0, 3, 3}}) {
      box = extents;
      CHECK_MODES(collapsed);
      CHECK_MODES(divided_by_hand);
    }
    CHECK_MODES(partly_scattered);
    check::fits(DERIVATIVES(with_temporaries), 8);
  }
  omp_set_num_threads(2);
  CHECK_MODES(with_temporaries);
  return check::failures;
}
