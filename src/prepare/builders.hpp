// Helpers that build the calls which prepare writes in place of code that the later stages do not know.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace ebb::compiler {

/// Set on a branch or a select whose test has been dealt with, so that short_cuts leaves it alone.
inline constexpr llvm::StringLiteral opened_metadata = "ebb.opened";

/// Set on a comparison that the user wrote as one of order, but that can only be a test of equality.
inline constexpr llvm::StringLiteral tie_metadata = "ebb.tie";

/// Marks a branch or a select in that way, and returns it.
llvm::Value* opened(llvm::Value* choice);

/// Calls a function of the C library, which does not throw.
llvm::CallInst* call_c(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::Type* result,
                       llvm::ArrayRef<llvm::Value*> arguments);

/// Calls the version of a <cmath> function for the arguments' precision.
llvm::Value* call_maths(llvm::IRBuilderBase& builder, llvm::StringRef stem, llvm::ArrayRef<llvm::Value*> arguments);

/// Returns "f" for float, "" for double and "l" for long double.
llvm::StringRef precision_suffix(const llvm::Type* type);

/// Returns the same value, with no derivative.
llvm::Value* passive(llvm::Value* value, llvm::IRBuilderBase& builder);

/// Returns the same number, with no derivative until the code that holds it is differentiated again.
llvm::Value* frozen(llvm::Value* number, llvm::IRBuilderBase& builder);
/// Set on a call that computes a slope, or the value beside one. Prepare does not expand such a call again.
inline constexpr llvm::StringLiteral slope_attribute = "ebb-slope";

/// A slope has no derivative of its own, since expanding each in turn would never end. In a derivative that is to be
/// differentiated again, this function makes the slopes ordinary calls. So each order expands one more level.
void thaw_slopes(llvm::Function& derivative);

bool is_frozen(const llvm::CallBase& call);

/// Returns `value`, whose derivative gains `slope` times the derivative of `x`. `row` is "carry" or "masked".
llvm::Value* carry(llvm::StringRef row, llvm::Value* value, llvm::Value* x, llvm::Value* slope,
                   llvm::IRBuilderBase& builder);

/// Returns `value`, with the derivative of `formula`.
llvm::Value* like(llvm::Value* value, llvm::Value* formula, llvm::IRBuilderBase& builder);

/// The operands are those of `checked` in detail/maths/formulas.hpp.
llvm::Value* checked(llvm::ArrayRef<llvm::Value*> operands, llvm::IRBuilderBase& builder);

/// The calls above, and `ebb::constant`, return their first argument and change only its derivative. Returns which of
/// them a value is: "constant", "frozen", "checked", or the row of a `carry`. It is empty for any other value.
llvm::StringRef identity_kind(const llvm::Value& value);

/// Rewrites a call of `like` or `checked` in Ebb's headers with the builder of that name. Returns whether it did.
bool expand_formula(llvm::CallBase& call);

/// Whether the function is `call_displaced` of that header.
bool is_displaced_call(const llvm::Function& function);

/// Builds a vector of `type` whose lanes are `lane(index)`. A scalar has one lane.
llvm::Value* by_lane(llvm::Type* type, llvm::IRBuilderBase& builder, llvm::function_ref<llvm::Value*(unsigned)> lane);
llvm::Value* lane_of(llvm::Value* value, unsigned index, llvm::IRBuilderBase& builder);

/// Turns an invoke into a call, for a stand-in that does not throw.
llvm::CallBase& as_plain_call(llvm::CallBase& call);

/// Replaces an instruction with a value, and erases it. `value` is null for a void call.
void replace(llvm::Instruction& instruction, llvm::Value* value);

/// Makes a function a region. `runner` is the value of `runner_attribute`, and is empty for a team.
void make_region(llvm::Function& function, llvm::StringRef runner = "");

/// Turns an atomic instruction into plain ones, for code that only one thread runs at a time.
void make_plain(llvm::Instruction& atomic);

/// Puts the builder where the result of a call or an invoke is first available.
void go_after(llvm::CallBase& call, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
