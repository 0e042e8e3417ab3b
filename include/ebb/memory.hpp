// Controls the memory that derivatives use.
#pragma once

#include <cstddef>

namespace ebb {

/// Returns the calling thread's budget for the tape of one derivative call, in bytes. `gradient` checkpoints loops that
/// would exceed it. The default is half of the memory that the process may use.
std::size_t memory_limit();

/// Sets the calling thread's budget for the tape of one derivative call, in bytes, and returns the previous budget.
std::size_t memory_limit(std::size_t bytes);

/// Frees the tape memory that the calling thread keeps for its next derivative call. Returns the number of bytes freed.
std::size_t release_memory() noexcept;

}  // namespace ebb
