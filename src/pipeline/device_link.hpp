// What the link adds for a device.
#pragma once

#include <llvm/IR/Module.h>

#include "pipeline/differentiate.hpp"

namespace ebb::compiler {

/// Follows the link. A kernel must call its derivative directly, even at -O0, or ptxas counts the shared memory of all
/// that it might call. The thunks go, since they call kernels.
inline constexpr llvm::StringLiteral device_pipeline =
    "nvvm-reflect,always-inline,function(sroa,early-cse),always-inline,globaldce";

/// `marker` is a call of ebb_generated.
void inherit_launch_bounds(llvm::CallBase& marker, const Generated& generated);

/// Links the parts of libdevice that only the derivatives use, and prepares for `device_pipeline`.
void finish_device_link(llvm::Module& module, llvm::ArrayRef<std::string> libraries);

}  // namespace ebb::compiler
