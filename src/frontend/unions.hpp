// Keeps a variable in memory if it contains a union of a floating-point number and a member of another size. An
// annotation takes the variable's address, so that LLVM cannot promote it to a register.
//
//   %v = alloca %union.Value     =>     %v = alloca %union.Value;  call @llvm.var.annotation(%v)
//
// In a register, storing an int would mix it with half of the double before it, and the analysis would
// see arithmetic on that double's bits.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "frontend/layouts.hpp"

namespace ebb::compiler {

void pin_mixed_unions(llvm::ArrayRef<const clang::RecordDecl*> unions, clang::CodeGenerator& generator,
                      Layouts& layouts);

}  // namespace ebb::compiler
