// Tells LLVM what the points-to analysis knows, so that it can vectorise without overlap checks.
#pragma once

#include <llvm/ADT/IntEqClasses.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Objects that one access may touch share a class. Accesses in different classes do not alias, and
/// neither do a primal, a shadow and the tape.
class AliasScopes {
 public:
  explicit AliasScopes(const Memory& memory) : memory_(memory) {}

  void record(llvm::Instruction& access, const Targets& address, bool is_shadow);

  /// Attaches the metadata. Returns the tape's scope, and all the others.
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
