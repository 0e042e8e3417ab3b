// The Platform of a CUDA device, through which the stages reach the other files in this folder.
#pragma once

#include "model/platform.hpp"

namespace ebb::compiler {

std::unique_ptr<Platform> cuda_platform();

}  // namespace ebb::compiler
