// Turns a function's graph of blocks into nested loops and branches.
//
// A block with one way in stands inside the branch that leads to it. Any other follows the statement of its dominator,
// or the loop that this is in. An edge that is then no fall-through, `break` or `continue` becomes a `goto`.
#pragma once

#include "emit/writer.hpp"

namespace ebb::compiler {

Block structure(llvm::Function& function, Writer& writer);

}  // namespace ebb::compiler
