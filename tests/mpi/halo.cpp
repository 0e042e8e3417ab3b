#include "halo.hpp"

#include <ebb/ebb.hpp>

void start_exchange(Halo& halo, int from, int to) {
  MPI_Irecv(&halo.in, 1, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, &halo.requests[0]);
  MPI_Isend(&halo.out, 1, MPI_DOUBLE, to, 0, MPI_COMM_WORLD, &halo.requests[1]);
}

void finish_exchange(Halo& halo) { MPI_Waitall(2, halo.requests, MPI_STATUSES_IGNORE); }

double receive_from(int rank) {
  double arrived = 0;
  MPI_Recv(&arrived, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return arrived;
}

void multiply(void* earlier, void* later, int* count, MPI_Datatype*) {
  for (int i = 0; i < *count; ++i) static_cast<double*>(later)[i] *= static_cast<double*>(earlier)[i];
}

void finish_unseen(MPI_Request* requests) { MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); }

double receive_unseen() {
  double arrived = 0;
  MPI_Recv(&arrived, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  return arrived;
}

void add_unseen(void* earlier, void* later, int* count, MPI_Datatype*) {
  for (int i = 0; i < *count; ++i) static_cast<double*>(later)[i] += static_cast<double*>(earlier)[i];
}
