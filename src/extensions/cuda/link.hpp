// The steps that a device adds when derivatives are linked into the user's module.
#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace ebb::compiler {

/// These passes run after the link. A kernel must call its derivative directly, even at -O0, or ptxas counts the shared
/// memory of every function that it might call. The thunks are deleted, since they call kernels.
inline constexpr llvm::StringLiteral device_pipeline =
    "nvvm-reflect,always-inline,function(sroa,early-cse),always-inline,globaldce";

/// Fits the kernels that call the function containing `marker`, which is a call of ebb_generated. A kernel with launch
/// bounds gets `bounds` instead, or none if that is empty. A kernel without is emptied unless it is kept, to save
/// compile time.
void fit_kernels(llvm::CallBase& marker, llvm::StringRef bounds, bool keeps_unbounded);

/// Links the parts of libdevice that only the derivatives use, and prepares for `device_pipeline`.
void finish_device_link(llvm::Module& module, llvm::ArrayRef<std::string> libraries);

}  // namespace ebb::compiler
