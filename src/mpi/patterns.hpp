// Passes the sets of a pattern sweep through MPI's calls; see abi/boundary.hpp.
//
// A set travels as its *address*, which is a whole number that holds the sender's rank and the set's index in its
// boundary. The empty set has the address zero. A call that only moves numbers moves addresses as it would tangents.
#pragma once

#include <ebb/abi/boundary.hpp>

#include "mpi/collective.hpp"
#include "mpi/operand.hpp"

namespace ebb::detail::mpi {

/// These read and write the name of a set in a shadow. A name that is a hash loses some of its bits.
double read_name(const void* shadow, Content content);
void write_name(void* shadow, Content content, double name);

Numbers addresses_of(Numbers names, Boundary& boundary);
Numbers names_of(Numbers addresses, Boundary& boundary);

/// Returns the exchange of a reduction, which gathers the addresses of its operands and joins their sets.
std::shared_ptr<Collective> pattern_reduction(const std::shared_ptr<Communicator>& comm, const Share& share,
                                              const Call& call, Boundary& boundary, Arena& arena);

}  // namespace ebb::detail::mpi
