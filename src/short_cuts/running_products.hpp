// Handles a loop that stops early because its product has become zero. The value is then right, but the derivative with
// respect to the zero factor needs all the remaining factors.
//
//   for (i = 0; i < n && p != 0; ++i) p *= x[i];      =>      for (i = 0; i < n; ++i) p *= x[i];
#pragma once

#include "ir/control_flow.hpp"
#include "short_cuts/exact_tests.hpp"

namespace ebb::compiler {

/// Lets the loop run to its end, if the test only saves work. Returns whether it changed the function.
bool finish_product(const ExactTest& test, ControlFlow& control);

}  // namespace ebb::compiler
