// The steps that a derivative on a device adds to the usual stages.
#pragma once

#include "core/refusal.hpp"
#include "cuda/grid.hpp"
#include "cuda/shared_memory.hpp"

namespace ebb::compiler {

/// Comes before prepare. The mark holds the `__launch_bounds__`, which the derivative inherits.
void mark_kernel(llvm::Function& thunk);

inline constexpr llvm::StringLiteral launch_bounds_attribute = "nvvm.maxntid";

/// For a kernel that has no derivative.
detail::KernelNeeds needs_with_problem(llvm::StringRef problem);

class DeviceDerivative {
 public:
  DeviceDerivative(const Activity& activity, const Grid& grid, llvm::Function& linear);

  /// Takes the reversed thunk's halves, and appends the function that measures their tape if they need one.
  std::optional<Refusal> finish(std::vector<llvm::Function*>& functions);

  [[nodiscard]] const detail::KernelNeeds& needs() const { return needs_; }

 private:
  const Flow& flow_;
  detail::KernelNeeds needs_{};
  SharedMemory shared_;
};

}  // namespace ebb::compiler
