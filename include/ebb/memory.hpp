// The memory that derivatives use.
#pragma once

#include <cstddef>

namespace ebb {

/// The calling thread's budget for the tape of one derivative call, in bytes. Past it, `gradient` checkpoints
/// its loops. It starts at half of the memory that the process may use.
std::size_t memory_limit();

/// Sets that budget, and returns the previous one.
std::size_t memory_limit(std::size_t bytes);

/// Frees the tape memory that the calling thread keeps for its next derivative call. Returns how many bytes it was.
std::size_t release_memory() noexcept;

}  // namespace ebb
