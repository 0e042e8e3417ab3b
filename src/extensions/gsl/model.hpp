// The model of those special functions of the GNU Scientific Library that the C library has too. GSL gives the value,
// and the C library's function gives the derivatives.
//
//   %y = call @gsl_sf_erf(%x)     =>     %y = like(call @gsl_sf_erf(constant(%x)), erf(%x))
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> gsl_model();

}  // namespace ebb::compiler
