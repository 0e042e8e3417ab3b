// Writes the function that takes the place of one of Enzyme's calls. For `__enzyme_autodiff(f, x, dx, 2.0)`, it is:
//
//   static double NAME_f(double* a, double b) { return f(a, b); }
//   static double NAME_d(double*, double, void*, void*) EBB_GRADIENT(NAME_f);
//   static double NAME(double* x, double* dx, double b) { double db = 0; NAME_d(x, b, dx, &db); return db; }
#pragma once

#include <clang/Sema/Sema.h>

#include "frontend/enzyme/call.hpp"

namespace ebb::compiler {

/// The function has a parameter for each operand. Returns one line of source, or nothing after reporting an error.
std::string define_enzyme_call(const EnzymeCall& call, const clang::FunctionDecl& function, clang::Sema& sema);

}  // namespace ebb::compiler
