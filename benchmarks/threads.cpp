// What the gradients of OpenMP and Kokkos programs cost on one thread and on two, in plain calls on as many.
#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <ebb/kokkos.hpp>

#include "workloads/common.hpp"

namespace {

constexpr int side = 256;
constexpr int bodies = 2000;

double heat(const double* x) {
  std::vector<double> now(x, x + (side * side));
  std::vector<double> next(now);
  for (int step = 0; step < 200; ++step) {
#pragma omp parallel for
    for (int i = 1; i < side - 1; ++i)
      for (int at = (i * side) + 1; at < ((i + 1) * side) - 1; ++at) {
        const double laplacian = now[at - 1] + now[at + 1] + now[at - side] + now[at + side] - (4 * now[at]);
        next[at] = now[at] + (0.1 * (1 + (now[at] * now[at])) * laplacian);
      }
    std::swap(now, next);
  }
  double total = 0;
  for (const double u : now) total += u * u;
  return total;
}

double nbody(const double* x) {
  double energy = 0;
#pragma omp parallel for schedule(static, 8) reduction(+ : energy)
  for (int i = 0; i < bodies; ++i)
    for (int j = i + 1; j < bodies; ++j) {
      double squared = 0.01;
      for (int axis = 0; axis < 3 * bodies; axis += bodies)
        squared += (x[axis + i] - x[axis + j]) * (x[axis + i] - x[axis + j]);
      energy -= 1 / std::sqrt(squared);
    }
  return energy;
}

constexpr int dimension = 10;
constexpr int components = 25;
constexpr int packed = dimension * (dimension + 1) / 2;

/// The sum over points of the `gmm` workload.
double gmm(const double* x) {
  static const std::vector<double> samples = sample(1000 * dimension, -1, 1);
  const double* points = samples.data();
  const double* means = x + components;
  const double* factors = means + (components * dimension);
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int p = 0; p < 1000; ++p) {
    double centred[dimension];
    double whitened[dimension];
    double score[components];
    for (int c = 0; c < components; ++c) {
      const double* factor = factors + (c * packed);
      for (int i = 0; i < dimension; ++i) centred[i] = points[(p * dimension) + i] - means[(c * dimension) + i];
      for (int i = 0; i < dimension; ++i) whitened[i] = *factor++ * centred[i];
      for (int column = 0; column < dimension; ++column)
        for (int row = column + 1; row < dimension; ++row) whitened[row] += *factor++ * centred[column];
      score[c] = x[c];
      for (const double entry : whitened) score[c] -= 0.5 * entry * entry;
    }
    total += log_sum_exp(score, components);
  }
  return total;
}

using Vector = Kokkos::View<double*>;

double sum_of_squares(const Vector& v) {
  double total = 0;
  Kokkos::parallel_reduce(v.size(), KOKKOS_LAMBDA(int i, double& sum) { sum += v(i) * v(i); }, total);
  return total;
}

double kokkos_heat(const double* x) {
  Vector now("now", side * side);
  Vector next("next", side * side);
  Kokkos::parallel_for(side * side, KOKKOS_LAMBDA(int at) { now(at) = next(at) = x[at]; });
  for (int step = 0; step < 200; ++step) {
    Kokkos::parallel_for(
        Kokkos::RangePolicy<>(1, side - 1), KOKKOS_LAMBDA(int i) {
          for (int at = (i * side) + 1; at < ((i + 1) * side) - 1; ++at) {
            const double laplacian = now(at - 1) + now(at + 1) + now(at - side) + now(at + side) - (4 * now(at));
            next(at) = now(at) + (0.1 * (1 + (now(at) * now(at))) * laplacian);
          }
        });
    std::swap(now, next);
  }
  return sum_of_squares(now);
}

constexpr int rows = 100000;
constexpr int row_length = 9;

/// x holds the matrix's entries, and then the vector.
double kokkos_product(const double* x) {
  static const std::vector<double> places = sample(rows * row_length, 0, rows);
  static const std::vector<int> all_columns(places.begin(), places.end());
  const int* columns = all_columns.data();
  const Vector product("product", rows);
  Kokkos::parallel_for(
      rows, KOKKOS_LAMBDA(int row) {
        double sum = 0;
        for (int k = row * row_length; k < (row + 1) * row_length; ++k)
          sum += x[k] * x[(rows * row_length) + columns[k]];
        product(row) = sum;
      });
  return sum_of_squares(product);
}

template <class Work>
double seconds(const Work& work) {
  const double start = omp_get_wtime();
  work();
  return omp_get_wtime() - start;
}

void measure(const char* name, std::size_t size, double (*plain)(const double*),
             double (*gradient)(const double*, double*), int most_threads = 2) {
  const std::vector<double> x = sample(size, 0, 1);
  std::vector<double> adjoint(size);
  for (int threads = 1; threads <= most_threads; ++threads) {
    omp_set_num_threads(threads);
    double plain_time = HUGE_VAL;
    double time = HUGE_VAL;
    for (int round = 0; round < 5; ++round) {
      plain_time = std::min(plain_time, seconds([&] { plain(x.data()); }));
      time = std::min(time, seconds([&] { gradient(x.data(), adjoint.data()); }));
    }
    std::printf("%s, on %d: plain %.2f ms, gradient %.1f\n", name, threads, 1e3 * plain_time, time / plain_time);
  }
}

}  // namespace

int main(int argc, char** argv) {
  measure("OpenMP gmm", components * (1 + dimension + packed), gmm, ebb::gradient(gmm));
  measure("OpenMP heat", side * side, heat, ebb::gradient(heat));
  measure("OpenMP nbody", 3 * bodies, nbody, ebb::gradient(nbody));
  const Kokkos::ScopeGuard kokkos(argc, argv);  // Debian's has only the Serial back end
  measure("Kokkos heat", side * side, kokkos_heat, ebb::gradient(kokkos_heat), 1);
  measure("Kokkos sparse product", rows * (row_length + 1), kokkos_product, ebb::gradient(kokkos_product), 1);
}
