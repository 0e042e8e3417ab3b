// The model of the libraries with which simulations write their results: NetCDF, PnetCDF and HDF5.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

std::unique_ptr<LibraryModel> data_files_model();

}  // namespace ebb::compiler
