// Matches each EBB_RULE with functions, and instantiates its adaptors.
#pragma once

#include "core/program.hpp"
#include "frontend/resolver.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral half_names[] = {"jvp", "primal"};

/// By canonical declaration, and then by RuleAdaptor. Any may be null.
using Rules = llvm::MapVector<const clang::FunctionDecl*, std::array<const clang::FunctionDecl*, rule_adaptor_count>>;

struct NamedFunctions {
  llvm::SetVector<clang::FunctionDecl*> functions;  ///< With the instances of templates that are used.
  bool is_declared = false;
};

NamedFunctions functions_named(llvm::StringRef name, const clang::DeclContext* scope);

/// It runs at the end of the file, when every instance of a template is known. It reports what does not fit.
Rules bind_rules(Resolver& resolver, clang::Sema& sema);

}  // namespace ebb::compiler
