// Rearranges neighbouring statements into the forms that people write. It works on the statements' text, in which each
// variable is still a unique mark (statement.hpp).
#pragma once

#include "emit/statement.hpp"

namespace ebb::compiler {

/// Appends `more`. If `more` has a counted loop, the counter's first assignment moves into the head of the `for`,
/// provided that only simple assignments lie between the two.
void append(Block& block, Block more);

/// Removes the assignments at the start of `otherwise` that can run before the branch, and returns them.
///
///   if (c) { s = 0; ... } else { s = 0; }     =>     s = 0; if (c) { ... }
Block take_defaults(llvm::StringRef condition, Block& body, Block& otherwise);

}  // namespace ebb::compiler
