// Builds the reverse sweep of one scope: a block for each block on the route, and a loop for each loop.
//
//   loop: %i = phi [0], [%i + 1]           loop': %j = phi [0], [%j + 1];  %i = last - %j
//         %d_a = load %p.shadow      =>           %p.shadow = getelementptr %x.shadow, %i
//         %d_y = scale(%d_a, %w)                  *%p.shadow += scale(%d_y, read_slot(w, %i))
//         br %more, %loop, %exit                  br %j == last, %before', %loop'
#pragma once

#include "reverse/route.hpp"
#include "reverse/transpose.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

/// Nothing branches to `entry` yet, and `exit` has no terminator.
struct Sweep {
  llvm::BasicBlock* entry;
  llvm::BasicBlock* exit;
};

Sweep build_sweep(const Scope& scope, const Route& route, const LinearSet& linear, Tape& tape, Adjoints& adjoints);

}  // namespace ebb::compiler
