// Gives a kernel's shared memory its shadows.
//
//   %tile = call @ebb.shared(@tile, 512)                  =>     @tile
//   %tile.shadow = call @ebb.shared.shadow(@tile, 512)    =>     @tile.shadow, which the reverse sweep first clears
//
// Dynamic shared memory has four parts: the user's dynamic array, that array's shadow, Ebb's arrays that do not fit in
// static shared memory, and the arrays that have an entry for each thread.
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

  /// Reserves the array in which a function's sums over a block meet, and passes it to them.
  void lend_to_block_sums(llvm::Function& function);

  /// Returns the address of a new array with this many bytes for each thread. Nothing else may be reserved afterwards.
  llvm::Value* take_for_each_thread(std::uint64_t bytes, llvm::IRBuilderBase& builder);

 private:
  struct Array {
    llvm::GlobalVariable* variable;  ///< Null if the array lies in dynamic shared memory.
    std::uint64_t bytes;             ///< Zero for the shadow of the user's dynamic array.
    std::uint64_t offset;            ///< The offset within the third part of dynamic shared memory.
  };

  Array reserve(llvm::Module& module, std::uint64_t bytes, const llvm::Twine& name);
  llvm::Value* address_of(const Array& array, llvm::IRBuilderBase& builder) const;
  llvm::Value* users_bytes(llvm::IRBuilderBase& builder) const;

  const Library& library_;
  detail::KernelNeeds& needs_;
  std::vector<Array> shadows_;
  std::uint64_t static_bytes_ = 0;
};

}  // namespace ebb::compiler
