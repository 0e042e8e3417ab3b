// What the stages need to know about code that runs on a device, which is a GPU.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

namespace ebb::compiler {

inline bool is_device_code(const llvm::Module& module) { return llvm::Triple(module.getTargetTriple()).isNVPTX(); }

/// LLVM's address spaces for the memory that a block of threads shares, and for constants.
inline constexpr unsigned shared_space = 3;
inline constexpr unsigned constant_space = 4;

/// A call of this function stands for a block's shared variable until the variable has a shadow. The arguments are the
/// variable and its size in bytes, which is zero for dynamic shared memory.
inline constexpr llvm::StringLiteral shared_stand_in = "ebb.shared";

/// A call of this function, with the same arguments, stands for the shadow of a shared variable.
inline constexpr llvm::StringLiteral shared_shadow_stand_in = "ebb.shared.shadow";

/// Set on a kernel's thunk when a thread may exit before a barrier that the rest of its block reaches.
inline constexpr llvm::StringLiteral early_exit_attribute = "ebb-early-exit";

/// The key of a module flag, which a device's maths library sets to the prefix of its functions' names.
inline constexpr llvm::StringLiteral maths_prefix_flag = "ebb.maths.prefix";

inline llvm::StringRef maths_prefix(const llvm::Module& module) {
  const auto* prefix = llvm::cast_or_null<llvm::MDString>(module.getModuleFlag(maths_prefix_flag));
  return prefix ? prefix->getString() : "";
}

}  // namespace ebb::compiler
