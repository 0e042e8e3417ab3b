// Records the layout of each buffer that a function passes to MPI, as an attribute on the call's argument.
//
// MPI takes its buffers as `void*`, and its datatypes may be known only at run time. So the C++ type comes from the
// call in the syntax tree that has the same line and column as the call in the IR.
#pragma once

#include "frontend/layouts.hpp"

namespace ebb::compiler {

void describe_buffers(llvm::Function& function, const clang::FunctionDecl& definition, Layouts& layouts,
                      Program& program);

}  // namespace ebb::compiler
