// Describes the memory accesses of an innermost loop of generated code, for the passes that reorder them.
#pragma once

#include "ir/control_flow.hpp"

namespace ebb::compiler {

struct LoopAccess {
  enum class Kind : std::uint8_t { read, write, accumulate };

  llvm::Instruction* instruction;
  Kind kind;
  const llvm::SCEV* address;  ///< The address, on the assumption that all shadows are present.
  std::int64_t size;
  std::optional<std::int64_t> stride;  ///< The step in bytes per iteration, if it is a constant.

  [[nodiscard]] bool is_contiguous() const { return stride && std::abs(*stride) == size; }

  /// Whether the order of two accesses can matter, judged only by their kinds and alias scopes. Two reads commute, and
  /// so do two accumulations.
  [[nodiscard]] bool may_conflict(const LoopAccess& other) const;
};

/// Returns nothing if the loop has any other effect, or has too many accesses to compare in pairs.
std::optional<llvm::SmallVector<LoopAccess>> find_accesses(const llvm::Loop& loop, llvm::ScalarEvolution& evolution);

/// The bytes from the address of `from` to that of `to`, if they are a constant.
std::optional<std::int64_t> distance(const LoopAccess& from, const LoopAccess& to, llvm::ScalarEvolution& evolution);

/// Whether a value is a `locate` whose flag may be set, and does not change in the loop.
bool is_invariant_test(const llvm::Value& value, const llvm::Loop& loop);

/// Tells LLVM that these accesses, all of one loop of one block, need no test for overlap.
void declare_parallel(llvm::ArrayRef<llvm::Instruction*> accesses);

/// Tells LLVM not to spend time and code on vectorising or unrolling the loop that ends in this branch.
void keep_scalar(llvm::Instruction& latch);

}  // namespace ebb::compiler
