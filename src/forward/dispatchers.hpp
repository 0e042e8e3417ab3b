// A derivative that is to be differentiated again makes each separately differentiated call through a *dispatcher*: a
// function that calls the derivative of whichever target it is given. The targets cannot be differentiated while their
// caller is, so the dispatcher is only declared here. nested/dispatch.hpp defines it later.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

struct Dispatcher {
  /// The parameters of `entry`. The call's arguments start at `first_argument`, and their shadows follow them.
  enum Parameter : std::uint8_t { arena, facts, adaptor, target, first_argument };
  llvm::Function* entry;
  llvm::Function* propagate;  ///< Null in forward mode.
};

Dispatcher declare_dispatcher(const llvm::CallBase& separate_call, Mode mode);

/// Returns the dispatcher that `instruction` calls, if that dispatcher has no body yet.
std::optional<Dispatcher> undefined_dispatcher(const llvm::Instruction& instruction);

}  // namespace ebb::compiler
