// Brings all that the requests reach to one normal form, whatever the user's -O is.
//
//   %v = alloca %vector                          loop:
//   call @vector.ctor(%v, %n)                      %i = phi i64 [0, %preheader], [%next, %loop]
//   loop:                                  =>      %p = getelementptr double, ptr %data, i64 %i
//     %p = call @vector.at(%v, %i)                 ...
//     ...                                          br i1 %more, label %loop, label %exit
//
// Small callees are inlined and locals are in registers. Loops are reducible, rotated, and have a
// preheader, one latch, and exits of their own. Each function has one return, and no vector arithmetic.
// There is no instcombine: it would turn moves of numbers into integer arithmetic.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

void prepare(Program& program, const Library& library);

}  // namespace ebb::compiler
