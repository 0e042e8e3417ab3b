// Describes the effects of the functions of the C library and of POSIX, from lists of their names.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::optional<Callee> describe_libc(const Symbol& symbol, const Library& library);

}  // namespace ebb::compiler
