// Looks up the functions that each EBB_RULE names, and instantiates a detail::RuleAdaptor for each function that the
// rule fits. A rule has up to two *halves*: `jvp` for forward mode, and `primal` for reverse mode.
#pragma once

#include "frontend/resolver.hpp"
#include "ir/program.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral half_names[] = {"jvp", "primal"};

/// Maps a function's canonical declaration to its adaptors, indexed by RuleAdaptor. Any adaptor may be null.
using Rules = llvm::MapVector<const clang::FunctionDecl*, std::array<const clang::FunctionDecl*, rule_adaptor_count>>;

struct NamedFunctions {
  llvm::SetVector<clang::FunctionDecl*> functions;  ///< A template contributes the instances that the file uses.
  bool is_declared = false;
};

NamedFunctions functions_named(llvm::StringRef name, const clang::DeclContext* scope);

/// Call this at the end of the file, when every instance of a template is known. It reports each rule that does not
/// fit.
Rules bind_rules(Resolver& resolver, clang::Sema& sema);

}  // namespace ebb::compiler
