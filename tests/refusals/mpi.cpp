#include <mpi.h>

#include <ebb/ebb.hpp>

namespace {

struct Particle {
  int label;
  double position;
};

double puts_in_window(double x, MPI_Win window, MPI_Request* request) {
  MPI_Rput(&x, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window, request);  // error: 'MPI_Rput': Ebb has no derivative for
  return x;
}

double gets_from_window(double x, MPI_Win window, MPI_Request* request) {
  double y = 0;
  MPI_Rget(&y, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window, request);  // error: 'MPI_Rget': the numbers that it fetches
  return x * y;
}

double fences_beside_threads(double x, double* exposed, MPI_Win window) {
#pragma omp parallel for
  for (int i = 0; i < 8; ++i) exposed[i] = x;
  MPI_Win_fence(0, window);  // error: 'MPI_Win_fence': Ebb follows no window
  return exposed[0];
}

double reads_back(double x, MPI_File file) {
  double y = 0;
  MPI_File_write_at(file, 0, &x, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 0, &y, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);  // error: reading numbers back
  return y;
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
  ebb::gradient(fences_beside_threads, "x");
  ebb::gradient(reads_back, "x");
  ebb::gradient(gets_from_window, "x");
  ebb::gradient(reduces_bytes, "x");
  ebb::gradient(is_accepted, "x");
}
// also: docs/mpi.md
