// The model of the C library and POSIX: maths, the heap, text and files.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> libc_model();

}  // namespace ebb::compiler
