// The default limit on a derivative's memory, which is half of what the process may use.
#pragma once

#include <cstddef>

namespace ebb::detail {

std::size_t default_memory_limit();

}  // namespace ebb::detail
