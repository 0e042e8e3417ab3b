// Walks over all the code that some functions can reach. Each result is in the order in which the walk finds it.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Adds the functions, globals and tables that are among the operands of `user`.
void add_named(llvm::User& user, llvm::SetVector<llvm::Constant*>& named);

/// Returns the roots, and the functions, globals and tables that they name at any depth. So it covers calls through
/// pointers and virtual tables. The walk looks only into the bodies of the functions that it `enters`.
llvm::SetVector<llvm::Constant*> named_by(
    llvm::ArrayRef<llvm::Function*> roots,
    llvm::function_ref<bool(const llvm::Function&)> enters = [](const llvm::Function&) { return true; });

/// Returns only the functions in the result of `named_by`.
llvm::SmallVector<llvm::Function*> functions_named_by(llvm::ArrayRef<llvm::Function*> roots);

/// Returns the functions that `root` calls directly, at any depth. They include `root` only if it is recursive.
llvm::SetVector<const llvm::Function*> called_by(const llvm::Function& root);

}  // namespace ebb::compiler
