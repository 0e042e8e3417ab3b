// Translates the inline PTX with which CUB sums over a warp, and reads constant arrays, into IR.
//
//   shfl.sync.down.b32 r|p, %x, 1, 31, -1;     %in_range = icmp sle (%lane + 1), 31
//   @p add.f32 r, r, %x;                   =>  %r = @shuffle_float(%x, select(%in_range, %lane + 1, %lane), -1)
//   mov.f32 %y, r;                             %y = select %in_range, (fadd %r, %x), %r
//
// The translation knows `mov`, `add` and `shfl.sync`, on registers that the assembly itself declares. PTX shuffles a
// value of 64 bits as two halves. The translation remembers of which value a register is a half, so a double is never
// taken apart. `ld.global.nc` becomes a plain load. Assembly that does anything else is left as it is, and the analysis
// refuses it where that matters.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Replaces a call of inline assembly if all of it is understood, and returns whether it did.
bool expand_assembly(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler
