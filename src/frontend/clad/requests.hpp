// Resolves a request in Clad's style: it checks the function, reads the list of inputs, and encodes both in a type.
//
//   clad::hessian<..., Unresolved>(f, "p[0:1]", nullptr)
//     =>   clad::hessian<..., CladSite<Site<&f, 0b1>, ..., CladInput<double, 0, 0, 2, ...>>>(f, "p[0:1]", "for dump")
#pragma once

#include "frontend/clad/inputs.hpp"

namespace ebb::compiler {

class Resolver;

struct CladRequest {
  CladKind kind;
  unsigned order = 1;
  const clang::FunctionDecl* target = nullptr;  ///< It is null if the function is known only at run time.
  clang::QualType pointer;                      ///< The type of a pointer to the function.
  clang::SourceLocation location;
  std::vector<CladInput> inputs;
  ArgumentSet named = 0;
  bool has_list = false;
  clang::QualType site;  ///< A detail::CladSite.
};

bool is_clad_request(const clang::FunctionDecl& request);

/// Returns the function that a request's first argument stands for, or null.
const clang::FunctionDecl* clad_target(const clang::CallExpr& call, const clang::ASTContext& context);

/// Returns the request's detail::CladSite, and tells the resolver of it. If the request is invalid, this reports an
/// error and returns null.
clang::QualType resolve_clad_request(clang::CallExpr& call, Resolver& resolver, clang::Sema& sema);

}  // namespace ebb::compiler
