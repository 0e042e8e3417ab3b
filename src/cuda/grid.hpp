// How the threads of a device get in each other's way. The plain kernel is taken to have no race, except that several
// threads may store the same value.
//
//   the thread's stack, or an address that it reads and then writes     a plain sum
//   an address that is the thread's own (cuda/ownership)                a plain sum
//   an address that a whole block reads, and nothing writes             a sum over the block, and one atomic
//   an address that does not depend on threadIdx.x                      a sum over those lanes, and one atomic
//   any other                                                           the hardware's atomic add
#pragma once

#include "analysis/activity.hpp"
#include "core/operations.hpp"
#include "cuda/ownership.hpp"

namespace ebb::compiler {

class Grid {
 public:
  explicit Grid(const Activity& activity);

  [[nodiscard]] Contention contention(const llvm::Instruction& access, const llvm::Value& address) const;

  /// If some threads may have returned when the others meet: the kernel's detail::Meetings. Otherwise zero.
  [[nodiscard]] unsigned stragglers_meetings() const { return stragglers_meetings_; }

  /// What the plain sums assume of a launch.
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
    llvm::BitVector intervals;  ///< The stretches of code with no barrier that it lies in.
  };

  void find_stragglers(const Uniformity& in_block);
  void find_intervals(const Uniformity& in_block);
  void find_updates();
  void find_owners(const Uniformity& in_block);
  [[nodiscard]] bool may_alias(const Touch& a, const Touch& b) const;
  [[nodiscard]] bool may_collide(const Touch& a, const Touch& b) const;
  Contention classify(const Touch& touch, const Uniformity& in_row, const Uniformity& in_block);

  const Flow& flow_;
  std::vector<Touch> touches_;
  llvm::DenseMap<std::pair<const llvm::Instruction*, const llvm::Value*>, Contention> contentions_;
  unsigned stragglers_meetings_ = 0;
  Extents extents_;
};

}  // namespace ebb::compiler
