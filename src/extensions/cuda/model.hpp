// The model of CUDA's runtime on the host, and of its intrinsics and maths library on a device.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> cuda_model();

}  // namespace ebb::compiler
