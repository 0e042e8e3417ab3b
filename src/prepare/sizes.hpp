// Refuses code that is too large to differentiate in a bearable time, before any of that time is spent.
#pragma once

#include "ir/refusal.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

/// Checks the functions that the request calls directly, at any depth.
std::vector<Refusal> find_oversized(const Request& request, const Library& library);

}  // namespace ebb::compiler
