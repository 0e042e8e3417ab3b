// Decides which values get a variable, and which share one.
//
//   %sum = phi [0, %before], [%next, %loop]             double sum = 0;
//   %square = fmul %x, %x                       =>      for (...) sum += x * x;
//   %next = fadd %sum, %square
#pragma once

#include "core/control_flow.hpp"
#include "emit/pointees.hpp"

namespace ebb::compiler {

class Variables {
 public:
  Variables(const llvm::Function& function, const Unit& unit, const Pointees& pointees);

  /// Whether the value is written out where it is used.
  [[nodiscard]] bool is_folded(const llvm::Value& value) const { return folded_.contains(&value); }

  [[nodiscard]] bool is_pure(const llvm::Instruction& instruction) const;

  /// The values that share this one's variable. The first stands for them all.
  [[nodiscard]] llvm::ArrayRef<const llvm::Value*> sharers(const llvm::Value& value) const {
    return groups_[group_of_.find(&value)->second];
  }

  /// Whether the variable of `value` is still needed along this edge.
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
  /// Where a folded value is computed. Null if that is in several places.
  llvm::DenseMap<const llvm::Value*, const llvm::Instruction*> statements_;
  llvm::DenseMap<const llvm::Value*, Life> lives_;
  llvm::DenseMap<const llvm::Value*, std::size_t> group_of_;
  std::vector<llvm::SmallVector<const llvm::Value*, 2>> groups_;
};

}  // namespace ebb::compiler
