// MPI calls that one thread of a parallel region makes.
#include "../support/ranks.hpp"

namespace {

constexpr int cells = 12;

void exchange_halo(double* u, World world) {
  MPI_Sendrecv(&u[cells], 1, MPI_DOUBLE, world.next(), 0, &u[0], 1, MPI_DOUBLE, world.previous(), 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

/// The time loop is inside the region. The other threads read the cell that is being sent.
double advects(const double* x, World world) {
  std::array<double, cells + 1> u{};
  std::array<double, cells + 1> next{};
  for (int i = 1; i <= cells; ++i) u[i] = x[i % inputs];
  double mean = 0;
#pragma omp parallel num_threads(3)
  for (int step = 0; step < 3; ++step) {
    if (world.variant == 0) {
#pragma omp master
      exchange_halo(u.data(), world);
    } else {
#pragma omp single nowait
      exchange_halo(u.data(), world);
    }
#pragma omp for
    for (int i = 1; i <= cells; ++i) next[i] = u[i] * std::cos(u[cells] + mean);
#pragma omp for
    for (int i = 1; i <= cells; ++i) next[i] += 0.3 * u[i - 1];
#pragma omp for
    for (int i = 1; i <= cells; ++i) u[i] = next[i];
#pragma omp master
    MPI_Allreduce(&u[1], &mean, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#pragma omp barrier
  }
  return score(u.data(), cells + 1, world) + mean;
}

}  // namespace

int main() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  CHECK_COMPILED_ON_RANKS(advects, 2);
  MPI_Finalize();
  return check::failures;
}
