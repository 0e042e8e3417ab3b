// Finds the arguments whose adjoints can be copied in and out with less than the usual knowledge or work.
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// Returns the pointer arguments that the function uses as a pointer to one object, and never as an array. Such an
/// argument is treated like a reference, although a pointer has no extent.
ArgumentSet find_single_objects(const Flow& flow);

/// Returns the argument of a gradient that holds every number whose adjoint is looked up by address, if there is one
/// and the function only reads it. Each adjoint in the table then belongs to that argument.
ArgumentSet find_lone_argument(const Activity& activity);

}  // namespace ebb::compiler
