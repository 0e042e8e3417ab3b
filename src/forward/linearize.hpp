// Forward mode, which is also the first half of reverse mode.
//
//   %p = getelementptr %x, %i          %p = ...;        %p.shadow = getelementptr %x.shadow, %i
//   %a = load %p                 =>    %a = ...;        %d_a = load %p.shadow
//   %y = call @sin(%a)                 %y = ...;        %d_y = scale(%d_a, cos(%a))
//
// Tangents are scalars, one for each active lane, and only linear operations touch them. So reverse
// mode needs no rule but the transposes of those few.
#pragma once

#include <llvm/IR/ValueMap.h>

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// It takes the original's parameters, the arena, for the thunk the pairings, then each parameter's slots.
/// It returns the original's result, in a struct with the result's slots if there are any.
struct LinearFunction {
  struct Stable : llvm::ValueMapConfig<const llvm::Value*> {
    enum : std::uint8_t { FollowRAUW = false };  // NOLINT(readability-identifier-naming): LLVM's name
  };

  const llvm::Function* original = nullptr;
  llvm::Function* function = nullptr;
  std::vector<Slots> parameters;
  Slots result;
  llvm::ValueMap<const llvm::Value*, const llvm::Value*, Stable>
      origins;                         ///< Of its blocks, variables, calls and accesses.
  llvm::MDNode* tape_scope = nullptr;  ///< The tape aliases nothing else.
  llvm::MDNode* other_scopes = nullptr;

  [[nodiscard]] llvm::Argument* arena() const { return function->getArg(original->arg_size()); }
};

/// The linear version of each active function, the thunk's first.
using Linearization = llvm::MapVector<const llvm::Function*, std::unique_ptr<LinearFunction>>;

class Sharing;

Linearization linearize(const Activity& activity, const Sharing& sharing);

}  // namespace ebb::compiler
