// The adjoints of tangents that are used outside their own block.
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

  /// The adjoint passes from one iteration to the one before.
  void carry(llvm::Value& tangent) { variable_of(tangent).is_carried = true; }

  /// Puts the variables in registers, once the function's control flow is complete. Each starts at zero
  /// close to its first use: from the function's entry, the work would be quadratic in the code's length.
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
