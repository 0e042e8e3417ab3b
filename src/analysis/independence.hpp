// Decides whether memory ties a loop's iterations to each other, or to the code after the loop.
//
// If no memory ties them, and reverse/sums finds that the registers carry only sums, each iteration can be reversed as
// soon as it ends. The tape then holds only one iteration. The analysis lists the reads and writes of active numbers by
// alias class (aliasing.hpp), and then tests each class. Memory is *scratch* if a write of the same iteration covers
// each read in the loop (coverage.hpp), and nothing reads it after the loop. overwrites.hpp defines the *root*.
// Objects whose shadows are looked up count as shared, because they may have the same address one after the other.
#pragma once

#include "analysis/activity.hpp"
#include "analysis/coverage.hpp"
#include "analysis/overwrites.hpp"

namespace ebb::compiler {

class Independence {
 public:
  Independence(const Activity& activity, ControlFlow& root);

  /// Whether memory lets each iteration of a loop of the root be reversed as soon as it ends. The active
  /// memory that it writes must be scratch, and nothing later may overwrite the rest of what it reads.
  bool has_independent_terms(const llvm::Loop& loop);

  /// Whether a loop that has independent terms reads the object, which then has adjoints during the forward sweep.
  [[nodiscard]] bool is_read_by_terms(ObjectId id) const { return read_by_terms_[id]; }

  /// Whether a parallel region outside all loops can be reversed as soon as it ends. The active memory that it writes
  /// must be its threads' own, and nothing later may overwrite what it reads.
  [[nodiscard]] bool only_adds_to_adjoints(const llvm::CallBase& region) const;

  /// Whether an iteration may read active memory that an earlier one wrote, other than to add to it.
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
  RootSites root_sites_;
  std::vector<Touches> touches_;  ///< The accesses to active numbers, by alias class.
  bool has_remote_sums_;          ///< A device or another rank updates some adjoints.
  bool looks_up_ = false;
  llvm::BitVector read_by_terms_;
};

}  // namespace ebb::compiler
