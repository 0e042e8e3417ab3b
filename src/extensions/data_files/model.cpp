#include "extensions/data_files/model.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// Each entry is the start of some names. Calls that run a function of the user's, that keep an address to write to, or
// that return the address of numbers are not listed, and so stay opaque.
// clang-format off

/// These follow "nc_" or "ncmpi_". A non-blocking put only reads through the address that it keeps.
constexpr StringLiteral netcdf_writers[] = {"put_var", "put_att", "iput_var", "bput_var", "def_var_fill"};
constexpr StringLiteral netcdf_readers[] = {"get_var", "get_att", "inq_var_fill"};

/// These words are too common to count as the starts of names, unless they end in an underscore.
constexpr StringLiteral netcdf_others[] = {
    "_enddef", "abort", "begin_indep_data", "buffer_attach", "buffer_detach", "close", "copy_att", "create",
    "create_par", "def_dim", "def_grp", "def_var", "def_var_", "del_att", "end_indep_data", "enddef", "fill_var_rec",
    "flush", "inq", "inq_", "open", "open_par", "redef", "rename_att", "rename_dim", "rename_var", "set_fill",
    "strerror", "sync", "sync_numrecs", "var_par_access", "wait", "wait_all",
};

constexpr StringLiteral hdf5_writers[] = {
    "H5Awrite", "H5Dwrite", "H5LTmake_dataset", "H5LTset_attribute", "H5Pset_fill_value",
};
constexpr StringLiteral hdf5_readers[] = {"H5Aread", "H5Dread", "H5LTget_attribute", "H5LTread_dataset"};
constexpr StringLiteral hdf5_others[] = {
    "H5check_version", "H5close", "H5open",
    "H5Aclose", "H5Acreate", "H5Adelete", "H5Aexists", "H5Aget_", "H5Aopen",
    "H5Dclose", "H5Dcreate", "H5Dextend", "H5Dflush", "H5Dget_", "H5Dopen", "H5Dset_extent",
    "H5Fclose", "H5Fcreate", "H5Fflush", "H5Fget_name", "H5Fopen",
    "H5Gclose", "H5Gcreate", "H5Gopen", "H5Lcreate_hard", "H5Lcreate_soft", "H5Ldelete", "H5Lexists",
    "H5Pclose", "H5Pcopy", "H5Pcreate", "H5Pset_alignment", "H5Pset_all_coll_metadata_ops", "H5Pset_alloc_time",
    "H5Pset_chunk", "H5Pset_coll_metadata_write", "H5Pset_create_intermediate_group", "H5Pset_deflate",
    "H5Pset_dxpl_mpio", "H5Pset_fapl_mpio", "H5Pset_fill_time", "H5Pset_layout", "H5Pset_libver_bounds",
    "H5Pset_shuffle",
    "H5Sclose", "H5Scopy", "H5Screate", "H5Sget_", "H5Sselect_", "H5Sset_extent",
    "H5Tarray_create", "H5Tclose", "H5Tcopy", "H5Tcreate", "H5Tget_size", "H5Tinsert", "H5Tset_",
};

// clang-format on

std::optional<CallEffects> effects_of(StringRef name) {
  const bool is_netcdf = name.consume_front("nc_") || name.consume_front("ncmpi_");
  if (is_netcdf ? starts_with_any(name, netcdf_writers) : starts_with_any(name, hdf5_writers))
    return CallEffects::output();
  if (is_netcdf ? starts_with_any(name, netcdf_readers) : starts_with_any(name, hdf5_readers))
    return CallEffects::input();
  if (is_netcdf ? is_listed(netcdf_others, name) : starts_with_any(name, hdf5_others))
    return CallEffects::bookkeeping();
  return std::nullopt;
}

/// The libraries' functions return a status, a handle or a message, and take no floating-point number by value. That
/// tells them from most functions of a program's own that have such names.
bool has_library_type(const Function& function) {
  return (function.getReturnType()->isIntegerTy() || function.getName().ends_with("strerror")) &&
         none_of(function.args(), [](const Argument& parameter) { return parameter.getType()->isFPOrFPVectorTy(); });
}

class DataFilesModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    if (!symbol.is_c_declaration() || !has_library_type(symbol.function)) return std::nullopt;
    const auto effects = effects_of(symbol.name);
    return effects ? std::optional(Callee{.effects = *effects}) : std::nullopt;
  }
};

}  // namespace

std::unique_ptr<LibraryModel> data_files_model() { return std::make_unique<DataFilesModel>(); }

}  // namespace ebb::compiler
