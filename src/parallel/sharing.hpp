// Who may add to an adjoint. In reverse, each thread goes back over its own work, and barriers and critical sections
// order the threads as they did before. That leaves one new race: a shared read becomes a shared sum.
//
//   memory that no other thread can reach                      a plain sum
//   a value that the thread holds, such as a shared scalar     a plain sum, and one update at its load
//   any other load                                             a sum into the thread's mirror (parallel/private_sums)
//   a raw copy, a foreign call, or a long double               the threads take turns
//
// cuda/grid has the table for a device.
#pragma once

#include "analysis/activity.hpp"
#include "core/refusal.hpp"
#include "cuda/grid.hpp"

namespace ebb::compiler {

class Sharing {
 public:
  explicit Sharing(const Activity& activity);

  [[nodiscard]] Contention contention(const llvm::Instruction& access, const llvm::Value& address) const;

  /// Null unless the derivative runs on a device.
  [[nodiscard]] const Grid* grid() const { return grid_ ? &*grid_ : nullptr; }

  [[nodiscard]] bool takes_turns() const { return takes_turns_; }

 private:
  [[nodiscard]] bool is_shared(const Targets& address) const;
  [[nodiscard]] bool needs_turns(const llvm::Instruction& instruction) const;

  const Activity& activity_;
  llvm::BitVector shared_;
  bool takes_turns_ = false;
  std::optional<Grid> grid_;
};

/// Whether it adds a number to memory and does nothing else. Any two such commute, so they need no order in reverse.
bool is_atomic_sum(const llvm::Instruction& instruction);

/// The atomic instructions on active numbers, unless all of them are sums.
llvm::SmallVector<llvm::Instruction*> atomics_to_lock(const Activity& activity, llvm::ArrayRef<Refusal> refusals);

void check_threads(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler
