// Keeps code that was written for an extension of the instruction set, as under target("avx2"), valid where it ends up.
//
// Ebb inlines such a function into callers that lack the extension. Its arithmetic needs nothing more, but the
// processor's intrinsics cannot be compiled there, and wide vectors are passed in other registers. So each such call
// goes through a bridge: a function that has the extension, and takes and gives all values in memory.
//
//   %y = llvm.x86.avx.round.pd.256(%x, 2)    =>    store %x, %room;  ebb.bridge(%room);  %y = load %room + 32
#pragma once

#include <llvm/IR/Module.h>

namespace ebb::compiler {

/// Notes the caller's target features on each call that depends on them. This must run before any inlining.
void note_features(llvm::Module& module);

/// Rewrites each call of an ifunc, whose version the loader chooses, to go through the pointer that its resolver
/// returns.
void call_resolvers(llvm::Module& module);

/// Adds the bridges. This runs after all the stages.
void bridge_features(llvm::Module& module);

}  // namespace ebb::compiler
