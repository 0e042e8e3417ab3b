// Controls the memory that derivatives use.
#pragma once

#include <cstddef>
#include <string>

namespace ebb {

/// Returns the calling thread's budget for the tape of one derivative call, in bytes. `gradient` checkpoints loops that
/// would exceed it. The default is half of the memory that the process may use.
std::size_t memory_limit();

/// Sets the calling thread's budget for the tape of one derivative call, in bytes, and returns the previous budget.
std::size_t memory_limit(std::size_t bytes);

/// Returns the budget that all the calls and contexts of the process share, in bytes.
std::size_t process_memory_limit();

/// Sets the budget that all the calls and contexts of the process share, in bytes, and returns the previous budget.
std::size_t process_memory_limit(std::size_t bytes);

/// Keeps the snapshots of the calling thread's checkpointed loops in this folder, or in memory if the name is empty.
/// Returns the previous folder. Throws ebb::Error if no file can be made there.
std::string snapshot_folder(const std::string& folder);

/// Frees the tape memory that the calling thread keeps for its next derivative call. Returns the number of bytes freed.
std::size_t release_memory() noexcept;

}  // namespace ebb
