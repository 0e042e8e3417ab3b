// Describes the calls by which threads start, wait for each other and end.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_threads(const Symbol& symbol);

}  // namespace ebb::compiler
