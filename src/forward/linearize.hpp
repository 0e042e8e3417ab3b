// Linearisation is forward mode, and also the first half of reverse mode. It takes the active functions of a request,
// and makes a *linear function* for each: a copy that also computes derivatives.
//
//   %p = getelementptr %x, %i          %p = ...;        %p.shadow = getelementptr %x.shadow, %i
//   %a = load %p                 =>    %a = ...;        %d_a = load %p.shadow
//   %y = call @sin(%a)                 %y = ...;        %d_y = scale(%d_a, cos(%a))
//
// The original instructions are the *primal* code. Each active field of a value is a *slot*. A slot that holds a number
// gets a *tangent*. A slot that holds a pointer gets a *shadow* pointer, which leads to the tangents of the memory
// behind it. For each function, the steps are:
//
// 1. Clone the body, and create an empty phi for each slot of each phi.
// 2. Visit the instructions. Arithmetic follows the chain rule (tangents.hpp), an access to memory is repeated on the
//    shadow (shadow_memory.hpp), and an active call goes to the callee's linear function.
// 3. Fill in the phis, whose incoming values now exist.
// 4. Add the checks for overlapping arguments (overlaps.hpp) and the alias scopes (alias_scopes.hpp).
//
// Partial derivatives are primal code, so only a few linear operations ever touch a tangent. Reverse mode therefore
// needs no rules other than the transposes of those operations.
#pragma once

#include <llvm/IR/ValueMap.h>

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// A linear function takes the original's parameters, the arena, the pairings (only in the thunk), and then each
/// parameter's slots. It returns the original's result, in a struct with the result's slots if there are any.
struct LinearFunction {
  struct Stable : llvm::ValueMapConfig<const llvm::Value*> {
    enum : std::uint8_t { FollowRAUW = false };  // NOLINT(readability-identifier-naming): LLVM's name
  };

  const llvm::Function* original = nullptr;
  llvm::Function* function = nullptr;
  std::vector<Slots> parameters;
  Slots result;
  llvm::ValueMap<const llvm::Value*, const llvm::Value*, Stable>
      origins;  ///< Maps the copied blocks, variables, calls and memory accesses to their originals.
  /// The calls that may give a block the shadow of an earlier one.
  llvm::SmallVector<std::pair<llvm::CallInst*, ObjectId>> reusable_shadows;
  llvm::MDNode* tape_scope = nullptr;  ///< The tape aliases nothing else.
  llvm::MDNode* other_scopes = nullptr;

  [[nodiscard]] llvm::Argument* arena() const { return function->getArg(original->arg_size()); }
};

/// Maps each active function to its linear function. The thunk comes first.
using Linearization = llvm::MapVector<const llvm::Function*, std::unique_ptr<LinearFunction>>;

Linearization linearize(const Activity& activity, const Threads& threads);

}  // namespace ebb::compiler
