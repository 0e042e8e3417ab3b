// Remembers which numbers the user's code stores, for ebb::estimate_error.
//
// The optimiser passes a stored number straight to its readers, and may then drop the store. A debug record follows the
// number through all that, and changes no code.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

/// This does nothing in a file that has no request for an error estimate.
void note_stored_numbers(Program& program);

bool was_stored(const llvm::Value& number);

}  // namespace ebb::compiler
