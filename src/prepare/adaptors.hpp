// Rewrites a separately differentiated call so that it passes its arguments by address. The caller and the callee's
// derivative then need to agree on nothing but C++ types.
//
//   %y = call %f(%p, double %a)     =>     store %a, %a.room
//                                          call @adaptor(%f, %p, %a.room, %y.room)
//                                          %y = load %y.room
//
// The *adaptor* loads the arguments and makes the call, so code that is not differentiated runs as before.
#pragma once

#include <llvm/IR/InstrTypes.h>

#include "model/library.hpp"

namespace ebb::compiler {

/// The call must have an interface.
void adapt(llvm::CallBase& call, const Library& library);

/// Creates the callee's side: a thunk with an adaptor's parameters, which ignores the first and calls `target`.
llvm::Function* create_thunk(llvm::Function& target, bool follows_rule, const Library& library);

}  // namespace ebb::compiler
