// Gives each indirect call of the IR the interface of its expression in the source.
#pragma once

#include "frontend/interfaces.hpp"

namespace ebb::compiler {

/// A call is matched by its IR type, then by its position. One that stays ambiguous gets no interface.
void describe_indirect_calls(llvm::Function& function, const clang::FunctionDecl& definition, Interfaces& interfaces);

}  // namespace ebb::compiler
