// Turns the scatter that reverses a stencil into a gather.
//
//   for i: dx[i] += a(i)                     for i: dx[i] += a(i) + b(i - 1)
//          dx[i + 1] += b(i)         =>      dx[n] += b(n - 1)
//
// Each amount waits in a register until the loop reaches its entry, and what is still waiting at the end is added after
// the loop. Every entry gets the same terms as before, but no iteration reads what another wrote, so the loop
// vectorises.
#pragma once

#include <llvm/IR/Instructions.h>

#include <map>

#include "tune/loop_accesses.hpp"

namespace ebb::compiler {

/// Accumulations that reach the same entries in different iterations. The key of a point says by how many iterations it
/// is ahead of the one that was found first.
struct Stencil {
  std::multimap<std::int64_t, llvm::Instruction*> points;
  std::int64_t stride;
};

/// The loop must be one block, and meet the conditions for running in any order (order.hpp).
llvm::SmallVector<Stencil> find_stencils(llvm::ArrayRef<LoopAccess> accesses, llvm::ScalarEvolution& evolution);

void gather(const Stencil& stencil);

}  // namespace ebb::compiler
