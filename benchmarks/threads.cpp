// What the gradients of OpenMP and Kokkos programs cost on one thread and on two, in plain calls on as many.
// Compiled without OpenMP, it gives the serial cost of the same code.
#include <omp.h>

#include <cstdio>
#include <ebb/kokkos.hpp>

#include "timer.hpp"
#include "workloads/common.hpp"

namespace {

// Like sizes that are read from a file, these are not known to the compiler.
volatile int given_side = 256;
volatile int given_dimension = 10;

constexpr int bodies = 2000;

double heat(const double* x) {
  const int side = given_side;
  std::vector<double> now(x, x + (side * side));
  std::vector<double> next(now);
  for (int step = 0; step < 200; ++step) {
#pragma omp parallel for
    for (int i = 1; i < side - 1; ++i)
      for (int j = 1; j < side - 1; ++j) {
        const int at = (i * side) + j;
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

constexpr int components = 25;
const std::vector<double> samples = sample(1000 * given_dimension, -1, 1);

/// The sum over points of the `gmm` workload.
double gmm(const double* x) {
  const int dimension = given_dimension;
  const double* points = samples.data();
  const int packed = dimension * (dimension + 1) / 2;
  const double* means = x + components;
  const double* factors = means + (components * dimension);
  double total = 0;
#pragma omp parallel reduction(+ : total)
  {
    std::vector<double> centred(dimension);
    std::vector<double> whitened(dimension);
    std::vector<double> score(components);
#pragma omp for nowait
    for (int p = 0; p < 1000; ++p) {
      for (int c = 0; c < components; ++c) {
        const double* factor = factors + (c * packed);
        for (int i = 0; i < dimension; ++i) centred[i] = points[(p * dimension) + i] - means[(c * dimension) + i];
        for (int i = 0; i < dimension; ++i) whitened[i] = *factor++ * centred[i];
        for (int column = 0; column < dimension; ++column)
          for (int row = column + 1; row < dimension; ++row) whitened[row] += *factor++ * centred[column];
        double distance = 0;
        for (int i = 0; i < dimension; ++i) distance += whitened[i] * whitened[i];
        score[c] = x[c] - (0.5 * distance);
      }
      total += log_sum_exp(score.data(), components);
    }
  }
  return total;
}

using Vector = Kokkos::View<double*>;

double sum_of_squares(const Vector& v) {
  double total = 0;
  Kokkos::parallel_reduce(v.size(), KOKKOS_LAMBDA(int i, double& sum) { sum += v(i) * v(i); }, total);
  return total;
}

[[maybe_unused]] double kokkos_heat(const double* x) {
  const int side = given_side;
  Vector now("now", side * side);
  Vector next("next", side * side);
  Kokkos::parallel_for(side * side, KOKKOS_LAMBDA(int at) { now(at) = next(at) = x[at]; });
  for (int step = 0; step < 200; ++step) {
    Kokkos::parallel_for(
        Kokkos::RangePolicy<>(1, side - 1), KOKKOS_LAMBDA(int i) {
          for (int j = 1; j < side - 1; ++j) {
            const int at = (i * side) + j;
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

const std::vector<double> places = sample(rows * row_length, 0, rows);
const std::vector<int> random_columns(places.begin(), places.end());

/// x holds the matrix's entries, and then the vector.
double row_product(const double* x, const int* columns, int row) {
  double sum = 0;
  for (int k = row * row_length; k < (row + 1) * row_length; ++k) sum += x[k] * x[(rows * row_length) + columns[k]];
  return sum;
}

[[maybe_unused]] double kokkos_product(const double* x) {
  const int* columns = random_columns.data();
  const Vector product("product", rows);
  Kokkos::parallel_for(rows, KOKKOS_LAMBDA(int row) { product(row) = row_product(x, columns, row); });
  return sum_of_squares(product);
}

[[maybe_unused]] double serial_product(const double* x) {
  const int* columns = random_columns.data();
  std::vector<double> product(rows);
  for (int row = 0; row < rows; ++row) product[row] = row_product(x, columns, row);
  double total = 0;
  for (const double entry : product) total += entry * entry;
  return total;
}

void measure(const char* name, std::size_t size, double (*plain)(const double*),
             double (*gradient)(const double*, double*)) {
  const std::vector<double> x = sample(size, 0, 1);
  std::vector<double> adjoint(size);
  const auto [plain_time, time] =
      best_seconds(25, [&] { plain(x.data()); }, [&] { gradient(x.data(), adjoint.data()); });
  std::printf("  %s: plain %.2f ms, gradient %.2f\n", name, 1e3 * plain_time, time / plain_time);
}

void measure_loops() {
  const int dimension = given_dimension;
  measure("gmm", components * (1 + dimension + (dimension * (dimension + 1) / 2)), gmm, ebb::gradient(gmm));
  measure("heat", given_side * given_side, heat, ebb::gradient(heat));
  measure("nbody", 3 * bodies, nbody, ebb::gradient(nbody));
}

}  // namespace

int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) {
#ifdef _OPENMP
  for (const int threads : {1, 2}) {
    std::printf("OpenMP, %d thread(s):\n", threads);
    omp_set_num_threads(threads);
    measure_loops();
  }
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::printf("Kokkos, %s:\n", Kokkos::DefaultExecutionSpace::name());
  measure("heat", given_side * given_side, kokkos_heat, ebb::gradient(kokkos_heat));
  measure("sparse product", rows * (row_length + 1), kokkos_product, ebb::gradient(kokkos_product));
#else
  std::printf("Serial:\n");
  measure_loops();
  measure("sparse product", rows * (row_length + 1), serial_product, ebb::gradient(serial_product));
#endif
}
