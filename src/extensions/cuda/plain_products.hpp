// Runs a reverse loop that only sums in registers without the guards of its products (tune/guards.hpp).
//
//   loop: %sum += scale(%d, %a)      =>      loop: %sum += %d * %a
//                                            if (%sum is NaN) run the guarded loop instead
//
// A guard matters only where the plain product is NaN. Adjoints are used only linearly, so such a NaN either reaches a
// result of the loop or has no effect. The loop has no side effects, so it can run twice.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Marks the loop that ends in this branch as one that seldom runs, so that it is neither copied nor unrolled.
void mark_rare(llvm::Instruction& latch);

/// The loops must be in LLVM's simplified and closed forms.
void try_plain_products(llvm::Function& reverse);

}  // namespace ebb::compiler
