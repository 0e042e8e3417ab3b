// Tells LLVM what the points-to analysis knows, so that it can vectorise without overlap checks.
#pragma once

#include <llvm/ADT/IntEqClasses.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Collects the memory accesses of one linear function, and gives each an alias scope. Objects that a single access may
/// touch are merged into a class, so accesses in different classes cannot alias. Each class has one scope for its
/// primal memory and one for its shadow, and the tape has a scope of its own.
class AliasScopes {
 public:
  explicit AliasScopes(const Memory& memory) : memory_(memory) {}

  void record(llvm::Instruction& access, const Targets& address, bool is_shadow);

  /// Attaches the metadata. Returns the `alias.scope` list and the `noalias` list for accesses to the tape.
  std::pair<llvm::MDNode*, llvm::MDNode*> attach(llvm::LLVMContext& context) const;

 private:
  struct Recorded {
    llvm::Instruction* access;
    const Targets* address;
    bool is_shadow;
  };

  [[nodiscard]] unsigned node_of(const Target& target) const;

  const Memory& memory_;
  std::vector<Recorded> recorded_;
};

}  // namespace ebb::compiler
