// The model of GNU's C++ library. Its templates are differentiated like the user's code, so the model describes mainly
// the compiled parts.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> libstdcxx_model();

}  // namespace ebb::compiler
