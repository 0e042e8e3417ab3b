// Names the globals that a unit's text mentions, and declares them. A constant becomes an array. An external function
// or variable is bound to its symbol with an `asm` label, so that the text needs no header for it.
#pragma once

#include "emit/unit.hpp"

namespace ebb::compiler {

/// Returns the global's name in the text, which is unique within the unit. A C string is written as a literal instead.
std::string name_symbol(const llvm::GlobalValue& symbol, Unit& unit);

/// Returns the element type of the array that a constant is written as: a floating-point type, a pointer, or else a
/// byte.
llvm::Type* entry_type(const llvm::GlobalVariable& constant);

/// Returns the parameter types of the calling convention, for a function that is known only by its symbol or its
/// address.
std::string parameter_list(const llvm::FunctionType& type, const llvm::AttributeList& attributes);

struct Declarations {
  std::string external;
  std::string constants;
};

/// Declares every global that `name_symbol` has named, except the functions with bodies.
Declarations declare_symbols(Unit& unit);

/// Returns the text in quotes, with everything but printable ASCII escaped.
std::string string_literal(llvm::StringRef text);

}  // namespace ebb::compiler
