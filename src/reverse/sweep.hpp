// Builds the reverse sweep of one scope: a block for each block on the route, and a loop for each loop.
//
//   loop: %i = phi [0], [%i + 1]           loop': %j = phi [0], [%j + 1];  %i = last - %j
//         %d_a = load %p.shadow      =>           %p.shadow = getelementptr %x.shadow, %i
//         %d_y = scale(%d_a, %w)                  *%p.shadow += scale(%d_y, read_slot(w, %i))
//         br %more, %loop, %exit                  br %j == last, %before', %loop'
//
// Each reverse block transposes the linear instructions of its forward block, last first, and then branches as the
// route says (route.hpp). A phi is transposed on the edge to each predecessor. Primal values come from the tape.
#pragma once

#include "reverse/route.hpp"
#include "reverse/transpose.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

/// The ends of a sweep, which the caller must connect: nothing branches to `entry`, and `exit` has no terminator.
struct Sweep {
  llvm::BasicBlock* entry;
  llvm::BasicBlock* exit;
};

Sweep build_sweep(const Scope& scope, const Route& route, const LinearSet& linear, Tape& tape, Adjoints& adjoints);

}  // namespace ebb::compiler
