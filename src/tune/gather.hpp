// Turns the scatter that reverses a stencil into a gather.
//
//   for i: dx[i] += a(i)                     for i: dx[i] += a(i) + b(i - 1)
//          dx[i + 1] += b(i)         =>      dx[n] += b(n - 1)
//
// The amounts wait in registers until their entry's turn, so that no iteration reads what another wrote.
#pragma once

#include <llvm/IR/Instructions.h>

#include <map>

#include "tune/loop_accesses.hpp"

namespace ebb::compiler {

/// Accumulations that reach the same entries, by how many iterations each is ahead of the first.
struct Stencil {
  std::multimap<std::int64_t, llvm::Instruction*> points;
  std::int64_t stride;
};

/// The loop must be one block, and pass the conditions for running in any order.
llvm::SmallVector<Stencil> find_stencils(llvm::ArrayRef<LoopAccess> accesses, llvm::ScalarEvolution& evolution);

void gather(const Stencil& stencil);

}  // namespace ebb::compiler
