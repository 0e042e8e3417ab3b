// The control flow that the reverse sweep can retrace.
//
//   entry: br %c, %a, %b          entry: br %guard
//   a:     br %b            =>    guard: %to_a = phi ...; br %to_a, %a, %b      (one loop header)
//   b:     br %d, %a, %out        ...
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Gives a loop that `goto` enters in two places a single header, where LLVM can.
void make_reducible(llvm::Function& function);

/// !(a == b)   =>   a != b. C++20 compares iterators so, and ScalarEvolution cannot count such a loop.
void fold_negations(llvm::Function& function);

/// One return; loops with a preheader and one latch; one predecessor for each loop exit and for each
/// block that an invoke returns to.
void to_normal_form(llvm::Function& function);

}  // namespace ebb::compiler
