// Holds the adjoints of tangents that are used outside their own block. Each is a stack variable while the reverse
// sweep is built, and is promoted to SSA form afterwards.
//
//   m': %d_a = load %v; store 0, %v            m': ...
//   b': store (load %v) + %x, %v         =>    b': %sum = 0 + %x
//   a': %d_a = load %v                         a': %d_a = phi [%sum, %b'], [0, %m']
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

class AdjointVariables {
 public:
  explicit AdjointVariables(llvm::Function& propagate) : propagate_(propagate) {}

  llvm::Value* load(llvm::Value& tangent, llvm::IRBuilderBase& builder);
  void store(llvm::Value& tangent, llvm::Value* adjoint, llvm::IRBuilderBase& builder);

  /// Loads the adjoint, and zeroes it for the iteration before.
  llvm::Value* take(llvm::Value& tangent, llvm::IRBuilderBase& builder);

  /// Notes that the adjoint passes from one iteration to the one before, so it must start outside that loop.
  void carry(llvm::Value& tangent) { variable_of(tangent).is_carried = true; }

  /// Promotes the variables to registers. The function's control flow must be complete. Each variable is zeroed close
  /// to its first use, because starting all of them at the entry would take time quadratic in the function's length.
  void promote();

 private:
  struct Variable {
    llvm::AllocaInst* memory = nullptr;
    llvm::Instruction* taken_at = nullptr;
    bool is_carried = false;
  };

  Variable& variable_of(llvm::Value& tangent);

  llvm::Function& propagate_;
  llvm::MapVector<const llvm::Value*, Variable> variables_;
};

}  // namespace ebb::compiler
