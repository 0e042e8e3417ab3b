// Turns the functions in clad::custom_derivatives into Ebb's rules. Each is matched with its function by name and
// namespace, and then by signature (signatures.hpp).
//
//   void f_pullback(double, double, double*)   =>   EBB_RULE(f, CladPullback<&f, &f_pullback, ...>)
#pragma once

#include "frontend/resolver.hpp"

namespace ebb::compiler {

/// The forward or the reverse half of a rule, for one function.
struct CladRule {
  Attachment attachment;
  const clang::FunctionDecl* function;
  std::size_t half;
};

/// Call this at the end of the file. It reports each custom derivative that Ebb cannot use.
std::vector<CladRule> find_clad_rules(Resolver& resolver, clang::Sema& sema);

/// Returns the arguments whose memory the pullback reads in the reverse sweep, and of which the rule keeps no copy.
ArgumentSet late_reads_of(const clang::FunctionDecl& function);

}  // namespace ebb::compiler
