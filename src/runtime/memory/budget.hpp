// The default limit on a derivative's memory, which is half of what the process may use.
#pragma once

#include <cstddef>
#include <string>

namespace ebb::detail {

/// A tape may exceed its limit by this much before it is dropped, so that the error can state the whole need.
inline constexpr std::size_t grace = std::size_t{1} << 26;

std::size_t default_memory_limit();

/// Returns how much a checkpointed loop plans to use, if a step or a snapshot takes `unit` bytes. Under the default
/// limit that is only a share, because other threads and ranks may be doing the same.
std::size_t planned_memory(std::size_t unit);

/// Returns the error for a loop whose tape exceeds the limit. `loop` may be null.
std::string shortage(const char* loop, const char* how_much, std::size_t bytes, std::size_t limit);

}  // namespace ebb::detail
