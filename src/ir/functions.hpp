// Helpers that create functions, and calls of them.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace ebb::compiler {

/// Creates an internal function with the target attributes of `model`, but with none that describe effects.
llvm::Function* create_like(const llvm::Function& model, llvm::FunctionType* type, const llvm::Twine& name);

/// Copies a body into a function from `create_like`, whose parameters begin with the original's.
void clone_body(const llvm::Function& original, llvm::Function& copy, llvm::ValueToValueMapTy& clones);

/// Gives all of a function the first line of `model` as its source position. Code that is inlined into a function keeps
/// its own lines only if that function has a position.
void borrow_position(llvm::Function& function, const llvm::Function& model);

/// Moves a body to another function. The caller must replace the uses of the old parameters.
void move_blocks(llvm::Function& from, llvm::Function& to);

/// Inserts a call or invoke of `callee` in place of `call`, and puts the builder where its result is available. The
/// caller must erase `call`.
llvm::CallBase* call_instead(llvm::CallBase& call, llvm::Function& callee, llvm::ArrayRef<llvm::Value*> arguments,
                             llvm::IRBuilderBase& builder);

/// Returns `leading`, followed by the fields of a detail::Release that describes a call of `free` or `operator delete`.
llvm::SmallVector<llvm::Value*> deferred_arguments(llvm::CallBase& call, llvm::ArrayRef<llvm::Value*> leading,
                                                   llvm::IRBuilderBase& builder);

/// Creates a variable in a function's entry block.
llvm::AllocaInst* create_variable(llvm::Function& function, llvm::Type* type, const llvm::Twine& name);

/// Creates a function that takes some pointers, and calls `callee` with the arguments that `arrange` makes of them. The
/// new function returns the callee's result if that is a pointer, and otherwise null.
llvm::Function* create_unpacking(
    llvm::Function& callee, unsigned parameters,
    llvm::function_ref<llvm::SmallVector<llvm::Value*>(llvm::Function&, llvm::IRBuilderBase&)> arrange);

/// Creates a variable that holds these pointers.
llvm::Value* create_array(llvm::ArrayRef<llvm::Value*> pointers, llvm::IRBuilderBase& builder);

/// Loads the first `count` pointers of an array, and appends them to `values`.
void unpack(llvm::Value* array, unsigned count, llvm::SmallVectorImpl<llvm::Value*>& values,
            llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
