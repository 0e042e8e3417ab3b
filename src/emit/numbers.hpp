// Gives LLVM's types their C++ names, and writes floating-point constants and scalar objects as expressions.
#pragma once

#include <llvm/IR/Constants.h>

#include "emit/expression.hpp"

namespace ebb::compiler {

/// Returns "float", "double" or "long double", or null for any other type.
const char* floating_name(const llvm::Type& type);

/// Returns the name of a scalar or vector type, with `void*` for any pointer. It is empty if C++ has no such type.
std::string plain_type_name(const llvm::Type& type);

/// Extends `plain_type_name` to structs, which become tuples. A struct of two becomes a std::pair, because a pair is
/// returned in registers, as LLVM's struct is.
std::string value_type_name(const llvm::Type& type);

/// Returns a literal that reads back as the same number. For a float or a double it is the shortest one.
Expression floating_literal(const llvm::ConstantFP& constant);

/// Reads the object `text`, which has the user's scalar type `shape`. An enumeration is cast to an integer.
Expression scalar_of(std::string text, const Shape& shape);

}  // namespace ebb::compiler
