// The default limit on a derivative's memory, which is half of what the process may use.
#pragma once

#include <cstddef>

namespace ebb::detail {

std::size_t default_memory_limit();

/// Returns how much a checkpointed loop plans to use, if a step or a snapshot takes `unit` bytes. Under the default
/// limit that is only a share, because other threads and ranks may be doing the same.
std::size_t planned_memory(std::size_t unit);

}  // namespace ebb::detail
