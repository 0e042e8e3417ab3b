// Turns a function's control-flow graph into a tree of nested loops and branches, by way of its dominator tree.
//
// A block with one incoming forward edge is written inside the branch that leads to it. Any other block follows its
// immediate dominator. A block outside its dominator's loop follows that loop, unless it is a side exit that fits
// inside. An edge that is then not a fall-through, `break` or `continue` becomes a `goto`.
#pragma once

#include "emit/locals.hpp"

namespace ebb::compiler {

Block structure(llvm::Function& function, Locals& locals);

}  // namespace ebb::compiler
