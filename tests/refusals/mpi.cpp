#include <mpi.h>

#include <ebb/ebb.hpp>

namespace {

struct Particle {
  int label;
  double position;
};

double puts_in_window(double x, MPI_Win window) {
  MPI_Put(&x, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);  // error: 'MPI_Put': Ebb has no derivative for this MPI
  return x;
}

double gets_from_window(double x, MPI_Win window) {
  double y = 0;
  MPI_Get(&y, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);  // error: 'MPI_Get': the numbers that it fetches
  return x * y;
}

double gathers_from_neighbours(double x, MPI_Comm comm) {
  double y[2];
  MPI_Neighbor_allgather(&x, 1, MPI_DOUBLE, y, 1, MPI_DOUBLE, comm);  // error: 'MPI_Neighbor_allgather'
  return y[0];
}

double reduces_bytes(double x, MPI_Op op) {
  const Particle mine{1, x};
  Particle best{};
  MPI_Allreduce(&mine, &best, sizeof best, MPI_BYTE, op, MPI_COMM_WORLD);  // error: numbers as bytes or integers
  return best.position;
}

/// None of these touches an active number.
double is_accepted(double x, MPI_Comm comm) {
  Particle particle{1, x};
  Particle settings{2, 3};
  int label = 0;
  MPI_Comm_rank(comm, &particle.label);
  MPI_Bcast(&particle.label, 1, MPI_INT, 0, comm);
  MPI_Bcast(&settings, sizeof settings, MPI_BYTE, 0, comm);
  MPI_Neighbor_allgather(&label, 1, MPI_INT, &settings.label, 1, MPI_INT, comm);
  return particle.position * settings.position * MPI_Wtime();
}

}  // namespace

int main() {
  ebb::gradient(puts_in_window, "x");
  ebb::gradient(gathers_from_neighbours, "x");
  ebb::gradient(gets_from_window, "x");
  ebb::gradient(reduces_bytes, "x");
  ebb::gradient(is_accepted, "x");
}
// also: docs/mpi.md
