// Matches each EBB_RULE with functions, and instantiates its adaptors.
#pragma once

#include "frontend/resolver.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral half_names[] = {"jvp", "primal"};

/// By canonical declaration: the adaptors of the forward and the reverse rule, either of which may be null.
using Rules = llvm::MapVector<const clang::FunctionDecl*, std::array<const clang::FunctionDecl*, 2>>;

/// It runs at the end of the file, when every instance of a template is known. It reports what does not fit.
Rules bind_rules(Resolver& resolver, clang::Sema& sema);

}  // namespace ebb::compiler
