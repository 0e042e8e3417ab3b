// Classifies each of a kernel's accesses to active memory by how threads may contend for its adjoint. A read becomes a
// sum in reverse, so threads that read the same address would race there. The analysis assumes that the plain kernel
// has no race, except that several threads may store the same value. The address decides how the adjoint is updated:
//
//   the thread's stack, or an address that it reads and then writes     a plain sum
//   an address that is the thread's own (cuda/ownership)                a plain sum
//   an address that a whole block reads, and nothing writes             a sum over the block, and one atomic
//   an address that does not depend on threadIdx.x                      a sum over those lanes, and one atomic
//   any other                                                           the hardware's atomic add
#pragma once

#include "analysis/activity.hpp"
#include "extensions/cuda/ownership.hpp"
#include "ir/operations.hpp"

namespace ebb::compiler {

class Grid {
 public:
  explicit Grid(const Activity& activity);

  [[nodiscard]] Contention contention(const llvm::Instruction& access, const llvm::Value& address) const;

  /// Returns the kernel's detail::SyncKinds if a thread may exit before a synchronisation point that other threads
  /// reach, and otherwise zero.
  [[nodiscard]] unsigned syncs_after_exits() const { return syncs_after_exits_; }

  /// Returns the limits on a launch's size under which the plain sums are safe.
  [[nodiscard]] const Extents& extents() const { return extents_; }

  [[nodiscard]] const Flow& flow() const { return flow_; }

 private:
  struct Touch {
    const llvm::Instruction* instruction;
    const llvm::Value* address;
    bool writes;
    Space space;
    bool is_exclusive = false;
    std::optional<Footprint> footprint;
    /// The intervals that contain the access. An interval is a stretch of code with no barrier.
    llvm::BitVector intervals;
  };

  void find_early_exits(const Uniformity& in_block);
  void find_intervals(const Uniformity& in_block);
  void find_updates();
  void find_owners(const Uniformity& in_block);
  [[nodiscard]] bool may_alias(const Touch& a, const Touch& b) const;
  [[nodiscard]] bool may_collide(const Touch& a, const Touch& b) const;
  [[nodiscard]] bool is_own(const Touch& touch) const;
  Contention classify(const Touch& touch, const Uniformity& in_row, const Uniformity& in_block);

  const Flow& flow_;
  std::vector<Touch> touches_;
  llvm::DenseMap<std::pair<const llvm::Instruction*, const llvm::Value*>, Contention> contentions_;
  unsigned syncs_after_exits_ = 0;
  Extents extents_;
};

}  // namespace ebb::compiler
