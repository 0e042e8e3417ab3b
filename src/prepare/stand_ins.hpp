// The calls that prepare writes in place of what the later stages do not know.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

/// A function of the C library, which does not throw.
llvm::CallInst* call_c(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments);

/// The version of a <cmath> function for the arguments' precision.
llvm::Value* call_maths(llvm::IRBuilderBase& builder, llvm::StringRef stem, llvm::ArrayRef<llvm::Value*> arguments);

/// "f" for float, "" for double and "l" for long double.
llvm::StringRef precision_suffix(const llvm::Type* type);

/// The same value, with no derivative.
llvm::Value* passive(llvm::Value* value, llvm::IRBuilderBase& builder);

/// The same value, whose derivative gains `slope` times that of `x`. `row` is "carry" or "masked".
llvm::Value* carry(llvm::StringRef row, llvm::Value* value, llvm::Value* x, llvm::Value* slope,
                   llvm::IRBuilderBase& builder);

/// A vector of `type` whose lanes are `lane(index)`. A scalar has one lane.
llvm::Value* by_lane(llvm::Type* type, llvm::IRBuilderBase& builder, llvm::function_ref<llvm::Value*(unsigned)> lane);
llvm::Value* lane_of(llvm::Value* value, unsigned index, llvm::IRBuilderBase& builder);

/// Turns an invoke into a call, for a stand-in that does not throw.
llvm::CallBase& as_plain_call(llvm::CallBase& call);

/// `value` is null for a void call.
void replace(llvm::Instruction& instruction, llvm::Value* value);

}  // namespace ebb::compiler
