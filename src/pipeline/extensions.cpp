#include "pipeline/extensions.hpp"

#include "extensions/cuda/platform.hpp"
#include "extensions/openmp/platform.hpp"

// Each name stands for the function NAME_model of src/extensions/NAME. The first model that knows a call decides, so
// the C library, which also narrows the effects of the others' maths functions, comes last.
// clang-format off
#define EBB_MODELS(EACH) \
  EACH(cuda)             \
  EACH(threads)          \
  EACH(openmp)           \
  EACH(mpi)              \
  EACH(kokkos)           \
  EACH(eigen)            \
  EACH(gsl)              \
  EACH(data_files)       \
  EACH(libstdcxx)        \
  EACH(libc)
// clang-format on

namespace ebb::compiler {

#define EBB_DECLARE(name) std::unique_ptr<LibraryModel> name##_model();
EBB_MODELS(EBB_DECLARE)

Extensions extensions_for(const Program& program) {
  Extensions extensions{.platform = is_device_code(*program.module) ? cuda_platform() : openmp_platform()};
#define EBB_ADD(name) extensions.models.push_back(name##_model());
  EBB_MODELS(EBB_ADD)
  return extensions;
}

}  // namespace ebb::compiler
