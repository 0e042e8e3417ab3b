// Names the values of a derivative that is to be written as C++.
//
// A value that is one of the user's variables is named "total.var". Copies, tangents and shadows derive their names
// from that, and LLVM's numbers come after the dot.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

void name_for_reading(llvm::Function& function, const Program& program);

/// Whether the value is one of the user's variables, or the derivative of one.
inline bool is_variable(const llvm::Value& value) { return value.getName().contains(".var"); }

/// Returns the value's name in the C++ text, before clashes are resolved.
std::string stem_of(const llvm::Value& value);

/// Returns the last part of a qualified name, less the characters that an identifier may not have.
std::string identifier_for(llvm::StringRef name);

}  // namespace ebb::compiler
