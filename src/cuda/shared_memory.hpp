// Gives a kernel's shared memory its shadows.
//
//   %tile = call @ebb.shared(@tile, 512)                  =>     @tile
//   %tile.shadow = call @ebb.shared.shadow(@tile, 512)    =>     @tile.shadow, which the reverse sweep first clears
//
// Dynamic shared memory holds the user's, its shadow, and then the shadows for which the static kind has no room.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <ebb/detail/cuda/needs.hpp>

#include "core/library.hpp"

namespace ebb::compiler {

class SharedMemory {
 public:
  /// Replaces the stand-ins in the linear function.
  SharedMemory(llvm::Function& linear, const Library& library, detail::KernelNeeds& needs);

  /// Zeroes the shadows at the start of a function.
  void clear_in(llvm::Function& function) const;

 private:
  struct Shadow {
    llvm::GlobalVariable* variable;  ///< Null if it is in dynamic memory.
    std::uint64_t bytes;             ///< Zero if it shadows dynamic memory.
    std::uint64_t offset;            ///< From the end of that one.
  };

  llvm::Value* address_of(const Shadow& shadow, llvm::IRBuilderBase& builder) const;
  llvm::Value* users_bytes(llvm::IRBuilderBase& builder) const;

  const Library& library_;
  detail::KernelNeeds& needs_;
  std::vector<Shadow> shadows_;
};

}  // namespace ebb::compiler
