// Resolves a request in Clad's style: it checks the function, reads the list of inputs, and encodes both in a type.
//
//   clad::hessian<..., Unresolved>(f, "p[0:1]", nullptr)
//     =>   clad::hessian<..., CladSite<Site<&f, 0b1>, CladInput<double, 0, 0, 2>>>(f, "p[0:1]", "what dump prints")
#pragma once

#include "frontend/resolver.hpp"

namespace ebb::compiler {

struct CladRequest {
  CallSite written;
  clang::QualType site;  ///< A detail::CladSite.
};

bool is_clad_request(const clang::FunctionDecl& request);

/// If the request is invalid, this reports an error and returns nothing.
std::optional<CladRequest> resolve_clad_request(clang::CallExpr& call, Resolver& resolver, clang::Sema& sema);

}  // namespace ebb::compiler
