// What the gradients of OpenMP versions of two workloads cost on one thread and on two, in plain calls on as many.
#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <ebb/ebb.hpp>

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

template <class Work>
double seconds(const Work& work) {
  const double start = omp_get_wtime();
  work();
  return omp_get_wtime() - start;
}

void measure(const char* name, std::size_t size, double (*plain)(const double*),
             double (*gradient)(const double*, double*)) {
  const std::vector<double> x = sample(size, 0, 1);
  std::vector<double> adjoint(size);
  for (const int threads : {1, 2}) {
    omp_set_num_threads(threads);
    double plain_time = HUGE_VAL;
    double time = HUGE_VAL;
    for (int round = 0; round < 5; ++round) {
      plain_time = std::min(plain_time, seconds([&] { plain(x.data()); }));
      time = std::min(time, seconds([&] { gradient(x.data(), adjoint.data()); }));
    }
    std::printf("%s with OpenMP, on %d: plain %.2f ms, gradient %.1f\n", name, threads, 1e3 * plain_time,
                time / plain_time);
  }
}

}  // namespace

int main() {
  measure("heat", side * side, heat, ebb::gradient(heat));
  measure("nbody", 3 * bodies, nbody, ebb::gradient(nbody));
}
