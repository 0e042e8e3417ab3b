// Brings a function's control flow to the *normal form*, which the reverse sweep can retrace.
//
//   entry: br %c, %a, %b          entry: br %guard
//   a:     br %b            =>    guard: %to_a = phi ...; br %to_a, %a, %b      (one loop header)
//   b:     br %d, %a, %out        ...
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Gives a loop that `goto` enters in two places a single header, where LLVM can.
void make_reducible(llvm::Function& function);

/// Rewrites !(a == b) as a != b. C++20 compares iterators in the first way, and ScalarEvolution cannot count such a
/// loop.
void fold_negations(llvm::Function& function);

/// Gives the function one return, and each loop a preheader and one latch. Each loop exit, and each block that an
/// invoke returns to, gets a single predecessor.
void to_normal_form(llvm::Function& function);

}  // namespace ebb::compiler
