// The interface through which the writers of accesses and calls get the expressions of their operands.
//
// Expressions are recursive: an index may contain a call, whose argument is a load. `ValueWriter` uses those writers
// and implements this interface, so they need not depend on it in turn.
#pragma once

#include "emit/expression.hpp"

namespace ebb::compiler {

/// Each call may declare variables in the function's `Locals`, so the order of calls affects the text.
class OperandWriter {
 public:
  virtual ~OperandWriter() = default;

  /// Returns a literal, the value's variable, or the whole computation if the value is folded (variables.hpp).
  virtual Expression value(const llvm::Value& value) = 0;

  /// Returns the value in a form that converts to `Locals::type_name(type of value, key)`.
  virtual Expression fitted(const llvm::Value& value, const void* key) = 0;

  /// Returns a test of an i1 value. The result may be a pointer, so it fits only where C++ converts to bool.
  virtual Expression condition(const llvm::Value& value) = 0;
};

}  // namespace ebb::compiler
