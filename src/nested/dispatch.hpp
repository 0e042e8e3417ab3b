// Defines the dispatchers (forward/dispatchers.hpp) through which a derivative that is to be differentiated again makes
// its separately differentiated calls. The runtime's look-up cannot be differentiated, so ordinary code replaces it.
//
//   call @call_foreign(%target, ...)     =>     if (%target == @f) call @f.forward(...)       for each f of this file
//                                               else if (%g = its twice export) call %g(...)  a separate call again
//                                               else call %target(...)                        if it needs no derivative
//
// A *twice export* is an exported forward derivative that can itself be differentiated. Only forward mode looks for
// one. If the callee has a rule, the dispatcher calls that rule instead of comparing targets. The targets cannot be
// differentiated while their caller is, so a dispatcher gets its body afterwards.
#pragma once

#include "forward/dispatchers.hpp"
#include "ir/exports.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

/// Gives a dispatcher its body. `call` is the only call of that dispatcher.
void define_dispatcher(const Dispatcher& dispatcher, const llvm::CallBase& call, llvm::ArrayRef<Exported> targets,
                       Program& program, const Library& library);

/// Whether the forward derivative fits the limit on arguments. It has twice the parameters, and three more.
inline bool has_forward_interface(const Interface& original) {
  return (2 * original.parameters.size()) + 3 <= detail::most_arguments;
}

/// Adds to `program` the interface of the forward derivative of a thunk for `original`. Returns the attribute that
/// attaches that interface to a call.
llvm::Attribute add_forward_interface(const Interface& original, Program& program);

}  // namespace ebb::compiler
