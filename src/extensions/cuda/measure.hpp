// Makes the *measure* of a kernel: a function that only counts the bytes of the kernel's tape.
//
//   loop: %x = load %p                           loop: %x = load %p
//         write_slot(next_record(), %x)    =>          allocate(16);  if (is_full()) return
//         store %x, %q                                 br %x > 1, %loop, %exit
//         br %x > 1, %loop, %exit
//
// The measure is the forward sweep without its side effects. If those effects would have lengthened a loop, the
// derivative finds its tape too short, and stops.
#pragma once

#include <ebb/abi/kernel_needs.hpp>

#include "model/library.hpp"

namespace ebb::compiler {

struct Measure {
  llvm::Function* function;
  detail::TapeSize size;
  const llvm::Instruction* obstacle;  ///< A call with side effects that the tape's length depends on, or null.
};

Measure create_measure(const llvm::Function& primal, const Library& library);

/// Returns the calls that take bytes from the tape. The last argument of each is the number of bytes.
llvm::SmallVector<llvm::CallInst*> tape_allocations(llvm::Function& function, const Library& library);

/// Returns the bytes that such a call takes in addition to its last argument.
std::uint64_t overhead_of(const llvm::CallInst& allocation, const Library& library);

}  // namespace ebb::compiler
