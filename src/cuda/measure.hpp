// Makes a function that only counts the bytes of a kernel's tape.
//
//   loop: %x = load %p                           loop: %x = load %p
//         write_slot(next_record(), %x)    =>          allocate(16);  if (is_full()) return
//         store %x, %q                                 br %x > 1, %loop, %exit
//         br %x > 1, %loop, %exit
//
// It is the forward sweep without its effects. Where those would have changed a loop's length, the derivative finds its
// tape too short, and stops.
#pragma once

#include <ebb/detail/cuda/needs.hpp>

#include "core/library.hpp"

namespace ebb::compiler {

struct Measure {
  llvm::Function* function;
  detail::TapeSize size;
  const llvm::Instruction* obstacle;  ///< A call with effects that the lengths depend on, or null.
};

Measure create_measure(const llvm::Function& primal, const Library& library);

/// The calls that take bytes from the tape, whose last argument is how many.
llvm::SmallVector<llvm::CallInst*> tape_allocations(llvm::Function& function, const Library& library);

/// What such a call takes beside that.
std::uint64_t overhead_of(const llvm::CallInst& allocation, const Library& library);

}  // namespace ebb::compiler
