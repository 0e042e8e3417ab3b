// Decides which functions of the file export their derivatives, and adds a request for each.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

class Demand {
 public:
  Demand(Program& program, const Library& library) : program_(program), library_(library) {}

  /// Every definition that is marked, in the modes of its mark. On a device, only those that another file can call.
  void add_marked();

  /// The functions of this file that a foreign call may reach. Any of them may have no derivative.
  void add_targets_of(const llvm::CallBase& call, const Flow& flow);

  /// If the flow may reduce by the user's own MPI operation: each function of this file that could be one.
  void add_operations(const Flow& flow);

  void add(llvm::Function& function, Mode export_mode, bool is_required);

  /// The request for one export, which is not added.
  Request request_for(llvm::Function& function, Mode export_mode);

  /// The functions of this file that a foreign call of `target` may reach, if it follows no rule.
  [[nodiscard]] llvm::SmallVector<llvm::Function*> targets_of(llvm::Value& target, const Interface& called,
                                                              Mode export_mode) const;

 private:
  Program& program_;
  const Library& library_;
  llvm::DenseSet<std::pair<llvm::Function*, Mode>> added_;
  llvm::DenseMap<std::pair<llvm::Function*, std::size_t>, llvm::Function*>
      thunks_;  ///< By whether they follow the rule.
};

}  // namespace ebb::compiler
