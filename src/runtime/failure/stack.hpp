// Gives a deep recursion fresh stacks to grow onto.
#pragma once

#include <cstddef>
#include <ebb/abi/environment.hpp>

namespace ebb::detail {

/// Frees the stack that the calling thread keeps for its next recursion, and returns its size.
std::size_t release_spare_stack() noexcept;

/// Calls `work()`, on a fresh stack if the current stack has too little room.
template <class Work>
void with_enough_stack(const char* place, Work work) {
  if (!support::lacks_stack_at(__builtin_frame_address(0))) return work();
  const auto call = [](void* pack) {
    (*static_cast<Work*>(pack))();
    return 0;
  };
  support::call_on_fresh_stack(call, &work, place);
}

}  // namespace ebb::detail
