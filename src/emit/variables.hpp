// Decides which of a function's values get a C++ variable, and which share one.
//
// A value is *folded* if it has no variable and is written out where it is used. The other values are coalesced: a phi
// shares a variable with its inputs, and so do successive values of a user's variable, if their live ranges are
// disjoint.
//
//   %sum = phi [0, %before], [%next, %loop]             double sum = 0;
//   %square = fmul %x, %x                       =>      for (...) sum += x * x;
//   %next = fadd %sum, %square
#pragma once

#include "emit/pointees.hpp"
#include "ir/control_flow.hpp"

namespace ebb::compiler {

class Variables {
 public:
  Variables(const llvm::Function& function, const Unit& unit, const Pointees& pointees);

  [[nodiscard]] bool is_folded(const llvm::Value& value) const { return folded_.contains(&value); }

  /// Returns whether the instruction only computes a value, so that it may be folded or dropped.
  [[nodiscard]] bool is_pure(const llvm::Instruction& instruction) const;

  /// Returns the values that share this value's variable. The first one represents the group.
  [[nodiscard]] llvm::ArrayRef<const llvm::Value*> sharers(const llvm::Value& value) const {
    return groups_[group_of_.find(&value)->second];
  }

  /// Returns whether the variable of `value` is live on this edge.
  [[nodiscard]] bool is_live(const llvm::Value& value, const llvm::BasicBlock& from, const llvm::BasicBlock& to) const;

 private:
  struct Life {
    BlockSet in;
    BlockSet out;
    llvm::SmallVector<const llvm::Instruction*, 2> uses;
  };

  void fold(const llvm::Instruction& instruction);
  [[nodiscard]] bool writes(const llvm::Instruction& instruction) const;
  void add_use(const llvm::Value& value, const llvm::Instruction& statement);
  void extend(const llvm::Value& value, const llvm::BasicBlock& block);
  [[nodiscard]] bool outlives(const llvm::Value& value, const llvm::Value& other) const;
  void try_to_share(const llvm::Value& a, const llvm::Value& b);

  const Unit& unit_;
  const Pointees& pointees_;
  llvm::DenseSet<const llvm::Value*> folded_;
  /// The statement in which each folded value is written. It is null unless that is one statement of the same block.
  llvm::DenseMap<const llvm::Value*, const llvm::Instruction*> statements_;
  llvm::DenseMap<const llvm::Value*, Life> lives_;
  llvm::DenseMap<const llvm::Value*, std::size_t> group_of_;
  std::vector<llvm::SmallVector<const llvm::Value*, 2>> groups_;
};

}  // namespace ebb::compiler
