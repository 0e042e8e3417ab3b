// Describes the effects of the compiled functions of the C++ library and its runtime, from lists of their names.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_libstdcxx(const Symbol& symbol);

}  // namespace ebb::compiler
