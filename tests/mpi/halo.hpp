// Communication in another file than the derivative.
#pragma once

#include <mpi.h>

#include <ebb/differentiable.hpp>

struct Halo {
  MPI_Request requests[2];
  double in;
  double out;
};

EBB_DIFFERENTIABLE void start_exchange(Halo& halo, int from, int to);
EBB_DIFFERENTIABLE void finish_exchange(Halo& halo);
EBB_DIFFERENTIABLE double receive_from(int rank);
EBB_DIFFERENTIABLE void multiply(void* earlier, void* later, int* count, MPI_Datatype* type);

/// These have no derivative.
void finish_unseen(MPI_Request* requests);
double receive_unseen();
void add_unseen(void* earlier, void* later, int* count, MPI_Datatype* type);
