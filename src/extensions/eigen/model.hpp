// The model of Eigen's allocator and vector kernels. Its linear algebra has stand-ins in ebb/detail/stand_ins.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> eigen_model();

}  // namespace ebb::compiler
