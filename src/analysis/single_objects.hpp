// Finds the pointer arguments that the function uses as a pointer to one object, and never as an array.
//
// Such an argument's adjoint can be copied in and out like that of a reference, although a pointer has no extent.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

ArgumentSet find_single_objects(const Flow& flow);

}  // namespace ebb::compiler
