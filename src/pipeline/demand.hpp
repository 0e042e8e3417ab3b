// Decides which functions of the file export their derivatives, and adds a request for each.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

class Demand {
 public:
  Demand(Program& program, const Library& library) : program_(program), library_(library) {}

  /// Adds each marked definition in the modes of its mark. On a device, only those that another file can call count.
  void add_marked();

  /// Adds the functions of this file whose derivatives a derivative may look for at run time.
  void add_callees(const Flow& flow);

  void add(llvm::Function& function, Mode export_mode, bool is_required);

  /// Returns the request for one export, without adding it.
  Request request_for(llvm::Function& function, Mode export_mode);

  /// Returns the functions of this file that a separately differentiated call of `target` may reach without a rule.
  [[nodiscard]] llvm::SmallVector<llvm::Function*> targets_of(llvm::Value& target, const Interface& called,
                                                              Mode export_mode) const;

 private:
  /// Adds the functions of this file that a separately differentiated call may reach. None of them is required.
  void add_targets_of(const llvm::CallBase& call, const Flow& flow);

  /// If a message may be reduced by the user's own operation, adds each function of this file that could be one.
  void add_operations(const Flow& flow);

  Program& program_;
  const Library& library_;
  llvm::DenseSet<std::pair<llvm::Function*, Mode>> added_;
  llvm::DenseMap<std::pair<llvm::Function*, std::size_t>, llvm::Function*>
      thunks_;  ///< The key says whether the thunk follows the rule.
};

}  // namespace ebb::compiler
