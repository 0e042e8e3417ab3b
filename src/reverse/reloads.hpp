// Keeps the function's own arrays fit to be read again by the reverse sweep, so that what they held needs no tape.
//
//   for j: for k: ... = load a[k]            for j: for k: ...                  loaded again in reverse
//          store %v, a[j]             =>            undo(&a[j], load a[j]); store %v, a[j]
//   free(a)                                  free_later(a)
//
// A factorisation reads each entry many times and writes it once, so undoing the writes stores less.
#pragma once

#include "reverse/knowledge.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// For the thunk under `gradient`. The `separated` loops go on after their reverse, so they undo nothing.
void undo_stores(ControlFlow& flow, LinearSet& linear, llvm::ArrayRef<llvm::Loop*> separated,
                 const LinearFunction& function, Knowledge& knowledge);

/// Once all is reversed: lets the objects that are loaded again live until the arena ends.
void prolong_reloaded(llvm::Function& thunk, const LinearFunction& function, const Knowledge& knowledge);

}  // namespace ebb::compiler
