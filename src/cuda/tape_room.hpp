// Finds room for a device's tape, which never grows.
//
//   at most 1 KiB, under `gradient`     the thread's stack
//   at most 4 KiB                       global memory, of that size
//   any other, in a kernel              global memory, after a launch that measures it
//   any other, in one thread            the stack or the context, or else an error
#pragma once

#include <ebb/detail/cuda/needs.hpp>

#include "core/library.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

struct TapeRoom {
  llvm::Function* measure = nullptr;
  std::optional<Refusal> refusal;
  bool must_be_contiguous = false;  ///< Although it is in global memory.
};

TapeRoom find_tape_room(llvm::Function& primal, const Request& request, const Library& library,
                        detail::KernelNeeds& needs);

}  // namespace ebb::compiler
