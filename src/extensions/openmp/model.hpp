// The model of OpenMP, whose directives Clang has turned into calls of LLVM's runtime for it.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> openmp_model();

}  // namespace ebb::compiler
