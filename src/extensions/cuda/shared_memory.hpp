// Gives a kernel's shared memory its shadows.
//
//   %tile = call @ebb.shared(@tile, 512)                  =>     @tile
//   %tile.shadow = call @ebb.shared.shadow(@tile, 512)    =>     @tile.shadow, which the reverse sweep first clears
//
// Dynamic shared memory has three parts: the user's dynamic array, that array's shadow, and the shadows of static
// arrays that do not fit in static shared memory.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <ebb/abi/kernel_needs.hpp>

#include "model/library.hpp"

namespace ebb::compiler {

class SharedMemory {
 public:
  /// Replaces the stand-ins in the linear function.
  SharedMemory(llvm::Function& linear, const Library& library, detail::KernelNeeds& needs);

  /// Zeroes the shadows at the start of a function.
  void clear_in(llvm::Function& function) const;

 private:
  struct Shadow {
    llvm::GlobalVariable* variable;  ///< Null if the shadow lies in dynamic shared memory.
    std::uint64_t bytes;             ///< Zero for the shadow of the user's dynamic array.
    std::uint64_t offset;            ///< The offset within the third part of dynamic shared memory.
  };

  llvm::Value* address_of(const Shadow& shadow, llvm::IRBuilderBase& builder) const;
  llvm::Value* users_bytes(llvm::IRBuilderBase& builder) const;

  const Library& library_;
  detail::KernelNeeds& needs_;
  std::vector<Shadow> shadows_;
};

}  // namespace ebb::compiler
