// The Platform of the host. A derivative with no parallel region is treated as one whose team has a single thread.
#pragma once

#include "model/platform.hpp"

namespace ebb::compiler {

std::unique_ptr<Platform> openmp_platform();

}  // namespace ebb::compiler
