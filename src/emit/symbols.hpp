// Declares the constants that a unit uses, and the library functions and variables that it reaches by their symbols.
#pragma once

#include "emit/unit.hpp"

namespace ebb::compiler {

/// A string is its own name. Anything else gets one that no other symbol of the unit has.
std::string name_symbol(const llvm::GlobalValue& symbol, Unit& unit);

/// The type that a constant's text is an array of: a floating-point one, pointers, or else bytes.
llvm::Type* entry_type(const llvm::GlobalVariable& constant);

/// By the calling convention, for a function that is known only by its symbol or its address.
std::string parameter_list(const llvm::FunctionType& type, const llvm::AttributeList& attributes);

struct Declarations {
  std::string external;
  std::string constants;
};

/// All that have been named, except the functions with bodies.
Declarations declare_symbols(Unit& unit);

/// In quotes, with all but plain ASCII escaped.
std::string string_literal(llvm::StringRef text);

}  // namespace ebb::compiler
