// Transfers for compiled derivatives.
//
// The two ends of a call may disagree on what is active, and even on whether a derivative is running. So a message has
// a notice (notices.hpp), a collective has an Agreement, and plain code counts its messages.
#pragma once

#include "mpi/collective.hpp"
#include "mpi/message.hpp"
#include "mpi/operand.hpp"

namespace ebb::detail::mpi {

/// Pairs a region with the shadows that generated code announced, and refuses a call that would lose a derivative.
Operand operand_of(const Call& call, Region region, bool is_in_receive_buffer, bool is_written);

// A region may be left empty if no derivative can use the call.
std::unique_ptr<Transfer> compiled_send(const Call& call, Region sent);
std::unique_ptr<Transfer> compiled_receive(const Call& call, Region received, std::unique_ptr<Arrival> matched);

/// Needs a running derivative. Returns null if the call cannot have a derivative on any rank.
std::unique_ptr<Transfer> compiled_collective(const Call& call, Share share);

}  // namespace ebb::detail::mpi
