// Gives an innermost loop of the reverse sweep a copy without atomics, if the ranges that it touches are known before
// it.
//
//   loop: settle(%q)                        %ok = call @begin_sums([range of %q, range of %p])
//         atomicrmw fadd %p, %a      =>     br %ok, %loop.fast, %loop
//                                           loop.fast: accumulate(%p + %distance, %a)
//
// The sums go to the thread's own mirror of the adjoints, and from there to the real ones when it next meets the
// others. An entry that the iteration also wrote is the thread's own, and needs neither.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

/// The loops must be in LLVM's simplified and closed form. No `settle` remains. Returns whether it changed any loop.
bool privatise_sums(llvm::Function& function, const Library& library);

}  // namespace ebb::compiler
