// Clad gives each derivative a name, such as f_darg0, f_d2arg1, f_grad or f_hessian_0_2. A program may use it in two
// ways. If it declares that name beside the function, the request defines it. If it defines that name in
// clad::custom_derivatives, that function *replaces* the derivative.
#pragma once

#include "frontend/resolver.hpp"

namespace ebb::compiler {

/// Returns the request's detail::CladSite, with the replacements that have been declared so far.
clang::QualType encode_clad_site(const CladRequest& request, Resolver& resolver);

/// Call this at the end of the file. It defines the derivatives that are declared by name, and reports each replacement
/// that Clad would use but Ebb has not.
void finish_clad_names(Resolver& resolver, clang::Sema& sema);

}  // namespace ebb::compiler
