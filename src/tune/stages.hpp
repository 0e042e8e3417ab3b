// Sorts the work of a loop into stages, so that its arithmetic vectorises in spite of the rest.
//
//   %c = load x[index[i]]        stage 0, scalar: a gather
//   %r = sqrt(%c * %c + 1)       stage 1, vector
//   %s = sin(%r)                 stage 2, scalar: a library call
//   %d = ...                     stage 3, vector
//   %sum = %sum + %d             stage 4, scalar: a sum that must round as in the plain call
//
// Each instruction takes the first stage of its kind that is not before its operands' stages. Whatever depends on an
// earlier iteration comes last. strips.hpp then runs each stage as a loop of its own. That changes no result, because
// accesses that may conflict must share a stage, and so must a phi and its next value.
#pragma once

#include "ir/control_flow.hpp"

namespace ebb::compiler {

struct Stages {
  /// Maps instructions to their stages. Even stages are scalar, and odd ones are vector. An instruction with no stage
  /// is cheap, and each stage that needs it repeats it.
  llvm::DenseMap<const llvm::Value*, unsigned> of;
  unsigned last = 0;
  llvm::SmallVector<llvm::Instruction*> handed_on;  ///< The values that a later stage uses.
};

/// Sorts a loop of one block. Returns nothing if its dependences forbid the split, or if the split would not pay.
std::optional<Stages> sort_into_stages(const llvm::Loop& loop, llvm::ScalarEvolution& evolution);

}  // namespace ebb::compiler
