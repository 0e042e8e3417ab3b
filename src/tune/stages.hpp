// Sorts the work of a loop into stages, so that its arithmetic vectorises in spite of the rest.
//
//   %c = load x[index[i]]        stage 0, scalar: a gather
//   %r = sqrt(%c * %c + 1)       stage 1, vector
//   %s = sin(%r)                 stage 2, scalar: a library call
//   %d = ...                     stage 3, vector
//   %sum = %sum + %d             stage 4, scalar: a sum that must round as in the plain call
#pragma once

#include "core/control_flow.hpp"

namespace ebb::compiler {

struct Stages {
  /// Even stages are scalar. An instruction with no stage is cheap, and each stage that needs it repeats it.
  llvm::DenseMap<const llvm::Value*, unsigned> of;
  unsigned last = 0;
  llvm::SmallVector<llvm::Instruction*> handed_on;  ///< To a later stage.
};

/// For a loop of one block. Nothing if memory forbids it, or if it would not pay.
std::optional<Stages> sort_into_stages(const llvm::Loop& loop, llvm::ScalarEvolution& evolution);

}  // namespace ebb::compiler
