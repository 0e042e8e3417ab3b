// Makes rules of the functions in clad::custom_derivatives.
//
//   void f_pullback(double, double, double*)   =>   EBB_RULE(f, CladPullback<&f, &f_pullback, ...>)
#pragma once

#include "frontend/resolver.hpp"

namespace ebb::compiler {

/// One half of a rule, for one function.
struct CladRule {
  Attachment attachment;
  const clang::FunctionDecl* function;
  std::size_t half;
};

/// It runs at the end of the file. It reports each custom derivative that Ebb cannot use.
std::vector<CladRule> find_clad_rules(Resolver& resolver, clang::Sema& sema);

/// The arguments whose memory the function's pullback reads, and of which its rule keeps no copy.
ArgumentSet late_reads_of(const clang::FunctionDecl& function);

}  // namespace ebb::compiler
