// The only list of extensions.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

Extensions extensions_for(const Program& program);

}  // namespace ebb::compiler
