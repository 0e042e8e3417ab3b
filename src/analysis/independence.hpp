// Whether memory ties a loop's iterations to each other, or to the code after the loop.
#pragma once

#include "analysis/activity.hpp"
#include "analysis/coverage.hpp"
#include "analysis/overwrites.hpp"

namespace ebb::compiler {

class Independence {
 public:
  Independence(const Activity& activity, ControlFlow& root);

  /// Whether each iteration of a loop of the root can be reversed as soon as it ends. The active
  /// memory that it writes must be scratch, and nothing later may overwrite the rest of what it reads.
  bool has_independent_terms(const llvm::Loop& loop);

  /// The same for a parallel region outside all loops. The active memory that it writes must be its threads' own.
  [[nodiscard]] bool only_adds_to_adjoints(const llvm::CallBase& region) const;

  /// Whether an iteration may read active memory that an earlier one wrote.
  bool carries_memory(const llvm::Loop& loop);

 private:
  struct Touches {
    std::vector<Touch> reads;
    std::vector<Touch> writes;
    std::vector<const llvm::Instruction*> allocations;
  };

  [[nodiscard]] llvm::BitVector local_objects(const llvm::Loop& loop) const;

  bool is_scratch(ObjectId id, const llvm::Loop& loop);

  const Flow& flow_;
  ControlFlow& root_;
  Anchors anchors_;
  std::vector<Touches> touches_;  ///< Of numbers, by object; the last stands for all external memory.
  bool has_unseen_sums_;          ///< By address, in foreign calls, or on other ranks.
};

}  // namespace ebb::compiler
