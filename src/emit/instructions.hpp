// Writes one function's instructions, and the copies for its phis, as simple statements.
//
// The expressions come from `ValueWriter`. The loops and branches around the statements are made by structure.hpp.
#pragma once

#include "emit/values.hpp"

namespace ebb::compiler {

class InstructionWriter {
 public:
  explicit InstructionWriter(Locals& locals) : locals_(locals), values_(locals) {}

  /// Adds the instruction's statements. A phi, a branch and a folded value have none. A definition must be added before
  /// its uses, because the first mention of a variable fixes its type.
  void add(const llvm::Instruction& instruction, Block& block);

  /// Returns the assignments to the phis of `to` on the edge from `from`.
  Block copies(const llvm::BasicBlock& from, const llvm::BasicBlock& to);

  /// Returns the test of a branch or a loop.
  Expression condition(const llvm::Value& value, bool is_negated) { return values_.condition(value, is_negated); }

  /// Returns the user's file and line for a statement's comment. It is empty if the location has no line of the user's.
  [[nodiscard]] std::string place_of(const llvm::DILocation* at) const;

 private:
  Statement assign(const llvm::Value& target, const Expression& source);
  void add_store(const llvm::Value& address, const llvm::Value& stored, bool adds, Block& block);
  void add_array(const llvm::AllocaInst& array, Block& block);
  std::string better_stem(const llvm::Instruction& instruction);
  [[nodiscard]] std::string place_of(const llvm::Instruction& instruction) const;

  Locals& locals_;
  ValueWriter values_;
  AccessWriter& accesses_ = values_.accesses();
  CallWriter& calls_ = values_.calls();
  const llvm::Value* guard_ = nullptr;  ///< The condition of the latest store to a shadow that may be absent.
};

}  // namespace ebb::compiler
