// Finds the ranks with which a neighbourhood collective exchanges its blocks.
#pragma once

#include "mpi/communicator.hpp"

namespace ebb::detail::mpi {

/// A block of a collective's buffer, and the rank at its other end.
struct Edge {
  int peer;
  int block;
};

/// Both lists are sorted by peer. The k-th edge to a peer meets that peer's k-th edge from this rank.
struct Edges {
  std::vector<Edge> out;
  std::vector<Edge> in;
};

/// Returns the edges of MPI_Alltoall's family, or of a neighbourhood collective.
Edges edges_of(const Call& call, int ranks);

/// Fills in `own.senders_blocks`. Every rank of the communicator must call it.
void match_parallel_edges(MPI_Comm users, Communicator& own);

}  // namespace ebb::detail::mpi
