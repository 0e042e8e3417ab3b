// The foreign calls of a derivative that is to be differentiated again.
//
//   call @call_foreign(%target, ...)     =>     if (%target == @f) call @f.forward(...)       for each f of this file
//                                               else if (%g = its twice export) call %g(...)  a foreign call again
//                                               else call %target(...)                        if it needs no derivative
//
// The targets cannot be differentiated while their caller is, so a dispatcher gets its body afterwards.
#pragma once

#include "core/library.hpp"
#include "pipeline/exports.hpp"

namespace ebb::compiler {

struct Dispatcher {
  /// Those of the entry. The shadows follow the arguments.
  enum Parameter : std::uint8_t { arena, facts, adaptor, target, first_argument };
  llvm::Function* entry;
  llvm::Function* propagate;  ///< Null in forward mode.
};

Dispatcher declare_dispatcher(const llvm::CallBase& foreign_call, Mode mode);

/// The one that this calls, if it has no body yet.
std::optional<Dispatcher> undefined_dispatcher(const llvm::Instruction& instruction);

/// `call` is the dispatcher's only one.
void define_dispatcher(const Dispatcher& dispatcher, const llvm::CallBase& call, llvm::ArrayRef<Exported> targets,
                       Program& program, const Library& library);

/// That has twice the parameters, and three more.
inline bool has_forward_interface(const Interface& original) {
  return (2 * original.parameters.size()) + 3 <= detail::most_arguments;
}

/// The interface of the forward derivative of a thunk for `original`, as an attribute.
llvm::Attribute add_forward_interface(const Interface& original, Program& program);

}  // namespace ebb::compiler
