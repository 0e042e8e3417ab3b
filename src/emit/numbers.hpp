// The names of scalar types, and floating-point literals.
#pragma once

#include <llvm/IR/Constants.h>

#include "emit/expression.hpp"

namespace ebb::compiler {

/// Null for any other type.
const char* floating_name(const llvm::Type& type);

/// The type of a scalar or a vector, with `void*` for any pointer. Empty for other types.
std::string plain_type_name(const llvm::Type& type);

/// The same, with a tuple for several values. A pair is returned in registers, as LLVM's struct is.
std::string value_type_name(const llvm::Type& type);

/// The shortest that reads back as the same number.
Expression floating_literal(const llvm::ConstantFP& constant);

}  // namespace ebb::compiler
