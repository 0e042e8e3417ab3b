// Rearranges neighbouring statements into the forms that people write.
#pragma once

#include "emit/statement.hpp"

namespace ebb::compiler {

/// A `for` takes over its counter's assignment from the end of the block.
void append(Block& block, Block more);

/// Takes out the assignments that can come before a branch, and returns them.
///
///   if (c) { s = 0; ... } else { s = 0; }     =>     s = 0; if (c) { ... }
Block take_defaults(llvm::StringRef condition, Block& body, Block& otherwise);

}  // namespace ebb::compiler
