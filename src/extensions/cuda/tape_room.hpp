// Chooses where a device's tape lives. The tape cannot grow, so the choice depends on a compile-time bound on its size:
//
//   at most 1 KiB, under `gradient`     the thread's stack
//   at most 4 KiB                       global memory, of that size
//   any other, in a kernel              global memory, after a launch that measures it
//   any other, in one thread            the stack or the context, or else an error
#pragma once

#include <ebb/abi/kernel_needs.hpp>

#include "ir/refusal.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

struct TapeRoom {
  llvm::Function* measure = nullptr;
  std::optional<Refusal> refusal;
  /// Set if each thread's tape must be contiguous, although it is in global memory.
  bool must_be_contiguous = false;
  bool is_on_stack = false;
};

TapeRoom find_tape_room(llvm::Function& primal, const Request& request, const Library& library,
                        detail::KernelNeeds& needs);

}  // namespace ebb::compiler
