// Transfers of plain floating-point numbers, while a compiled derivative runs.
//
// No rank can tell from a message whether it is active. So every message with such numbers has a derivative, of zeros
// if need be, and ranks that disagree on what is active stay in step.
#pragma once

#include "mpi/collective.hpp"
#include "mpi/message.hpp"

namespace ebb::detail::mpi {

// Each function returns null if the call moves no floating-point numbers.
std::unique_ptr<Transfer> compiled_send(const Call& call, Region sent);
std::unique_ptr<Transfer> compiled_receive(const Call& call, Region received, std::unique_ptr<Arrival> matched);
std::unique_ptr<Transfer> compiled_collective(const Call& call, Share share);

}  // namespace ebb::detail::mpi
