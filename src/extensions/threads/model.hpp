// The model of the threads that a function starts itself, through POSIX or the C++ library, and of how they wait.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> threads_model();

}  // namespace ebb::compiler
