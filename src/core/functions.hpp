// Making functions, and calls of them.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace ebb::compiler {

/// An internal function with the target attributes of `model`, and none that describe its effects.
llvm::Function* create_like(const llvm::Function& model, llvm::FunctionType* type, const llvm::Twine& name);

/// Copies a body into a function from `create_like`, whose parameters begin with the original's.
void clone_body(const llvm::Function& original, llvm::Function& copy, llvm::ValueToValueMapTy& clones);

/// Puts all of a function on the first line of `model`. What is inlined into it keeps its lines only then.
void borrow_position(llvm::Function& function, const llvm::Function& model);

/// The parameters are left to the caller.
void move_blocks(llvm::Function& from, llvm::Function& to);

/// Replaces a call or invoke with one of `callee`, and puts the builder where its result is available.
llvm::CallBase* call_instead(llvm::CallBase& call, llvm::Function& callee, llvm::ArrayRef<llvm::Value*> arguments,
                             llvm::IRBuilderBase& builder);

/// `leading`, then a call of `free` or `operator delete` as the fields of a detail::Release.
llvm::SmallVector<llvm::Value*> deferred_arguments(llvm::CallBase& call, llvm::ArrayRef<llvm::Value*> leading,
                                                   llvm::IRBuilderBase& builder);

/// A variable in a function's entry block.
llvm::AllocaInst* create_variable(llvm::Function& function, llvm::Type* type, const llvm::Twine& name);

/// A function that takes some pointers, and calls `callee` with what `arrange` makes of them.
/// It returns what `callee` does if that is a pointer, and otherwise null.
llvm::Function* create_unpacking(
    llvm::Function& callee, unsigned parameters,
    llvm::function_ref<llvm::SmallVector<llvm::Value*>(llvm::Function&, llvm::IRBuilderBase&)> arrange);

/// Adds the functions, globals and tables that are among its operands.
void add_named(llvm::User& user, llvm::SetVector<llvm::Constant*>& named);

/// A variable that holds these pointers.
llvm::Value* create_array(llvm::ArrayRef<llvm::Value*> pointers, llvm::IRBuilderBase& builder);

/// Appends the first `count` pointers of an array.
void unpack(llvm::Value* array, unsigned count, llvm::SmallVectorImpl<llvm::Value*>& values,
            llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
