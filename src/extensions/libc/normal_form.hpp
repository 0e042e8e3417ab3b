// Rewrites each call of the C library that has several effects into calls that each do one thing.
//
//   call @sincos(%x, %s, %c)            =>   store sin(%x), %s;  store cos(%x), %c
//   %q = call @realloc(%p, %n)          =>   %q = malloc(%n);  memcpy(%q, %p, ...);  free(%p)
#pragma once

#include <llvm/IR/Instructions.h>

namespace ebb::compiler {

/// Returns whether the call has been replaced.
bool expand_libc(llvm::CallInst& call, bool is_elemental);

}  // namespace ebb::compiler
