// Finds every place where a derivative would be lost. Each such place becomes a *refusal*, which is a compile-time
// error.
//
// This runs the checks of the platform, of the libraries' models and of the other files in this folder. Its own checks
// cover the bits of numbers, atomic operations, and control flow that cannot be reversed.
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

std::vector<Refusal> find_refusals(const Activity& activity);

}  // namespace ebb::compiler
