// The functions that let generated code run on to its end after an error.
#pragma once

#include <ebb/abi/arena.hpp>

namespace ebb::detail::support {

inline bool has_tape(const Arena& arena) { return arena.has_tape(); }

/// Frees a shadow if the tape has been dropped. Reverse mode calls this where forward mode would free the shadow.
inline void drop_shadow(Arena& arena, void* shadow) {
  if (__builtin_expect(!arena.has_tape(), 0)) arena.drop_shadow(shadow);
}

/// Keeps an exception that no handler has caught yet. The request throws it once the function has returned.
void hold_exception(Arena& arena, void* exception);

}  // namespace ebb::detail::support
