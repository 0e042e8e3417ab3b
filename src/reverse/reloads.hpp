// Lets the reverse sweep load values from the function's own arrays again, so that those values need no tape.
//
//   for j: for k: ... = load a[k]            for j: for k: ...                  loaded again in reverse
//          store %v, a[j]             =>            undo(&a[j], load a[j]); store %v, a[j]
//   free(a)                                  free_later(a)
//
// Two things could spoil a second load. If a store overwrites the entry, the tape keeps the old value, and the reverse
// sweep puts it back when it passes the store. That always pays if the stores are in shallower loops than a load that
// is a partial derivative, as in a factorisation. In other cases it is an *offer*, which the storage plan weighs
// against the values that it would spare. If the array is freed, the free is postponed until the arena ends.
#pragma once

#include "reverse/knowledge.hpp"
#include "reverse/linear_code.hpp"
#include "storage/scope.hpp"

namespace ebb::compiler {

/// Chooses the stores to undo in the thunk under `gradient`. Nothing is undone in a `separated` loop, because the
/// forward sweep continues after each of its terms has been reversed.
void undo_stores(ControlFlow& flow, LinearSet& linear, llvm::ArrayRef<llvm::Loop*> separated,
                 const LinearFunction& function, Knowledge& knowledge);

/// Keeps the offers that make the thunk's tape cheaper, and erases the others. The scope's route must be known.
void take_offers(Scope& scope, LinearSet& linear, Knowledge& knowledge);

/// Tells each routine which of its arrays survive until the reverse sweep, so that it need not copy them to the tape.
void name_survivors(llvm::Function& primal, const LinearFunction& function, Knowledge& knowledge);

/// Keeps the objects that the reverse sweep loads from alive until the arena ends. All functions must have been
/// reversed.
void prolong_reloaded(llvm::Function& thunk, const LinearFunction& function, const Knowledge& knowledge);

}  // namespace ebb::compiler
