// Notes with which ranks a pattern sweep communicates (abi/boundary.hpp), so that those ranks can then confer.
//
// They need not make up any communicator, so they confer only along the links that the sweep has used. In each round a
// rank tells its neighbours what it has newly heard. It has heard of all once it has heard of each one's neighbours.
// All then know how far the lowest rank is from the farthest, and stop after twice that many rounds.
#pragma once

#include <ebb/abi/boundary.hpp>

#include "mpi/communicator.hpp"

namespace ebb::detail::mpi {

/// These do nothing outside a pattern sweep. Both ends of a message must note it, and all ranks of a collective.
void note_message(const Communicator& comm, const Ticket& ticket);
void note_collective(const Communicator& comm);

}  // namespace ebb::detail::mpi
