// The model of MPI. The derivatives of its calls are in libebb_mpi, whose source is src/mpi.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> mpi_model();

}  // namespace ebb::compiler
