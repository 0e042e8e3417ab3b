// The model of Kokkos, which is differentiated through its headers. So each back end's own dispatch is reversed.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> kokkos_model();

}  // namespace ebb::compiler
