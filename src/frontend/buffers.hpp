// MPI takes its buffers as `void*`, and its datatypes may be known only at run time. This keeps the C++ type.
#pragma once

#include "frontend/layouts.hpp"

namespace ebb::compiler {

void describe_buffers(llvm::Function& function, const clang::FunctionDecl& definition, Layouts& layouts,
                      Program& program);

}  // namespace ebb::compiler
