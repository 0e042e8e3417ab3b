// Attaches an interface (interfaces.hpp) to each indirect call in a function's IR, from the matching call expression in
// its source.
#pragma once

#include "frontend/interfaces.hpp"
#include "frontend/member_pointers.hpp"

namespace ebb::compiler {

/// Calls are matched by their IR type, and then by line and column. A call that stays ambiguous gets no interface.
void describe_indirect_calls(llvm::Function& function, const clang::FunctionDecl& definition, Interfaces& interfaces,
                             MemberPointers& member_pointers);

}  // namespace ebb::compiler
