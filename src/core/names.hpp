// Names for the values of a derivative that becomes text.
//
// A value that is one of the user's variables is named "total.var". Copies, tangents and shadows derive their names
// from that, and LLVM's numbers come after the dot.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

void name_for_reading(llvm::Function& function, const Library& library);

/// Whether it is one of the user's variables, or the derivative of one.
inline bool is_variable(const llvm::Value& value) { return value.getName().contains(".var"); }

/// What the value is called in the text, before clashes are settled.
std::string stem_of(const llvm::Value& value);

/// The last part of a qualified name, in the characters that an identifier may have.
std::string identifier_for(llvm::StringRef name);

}  // namespace ebb::compiler
