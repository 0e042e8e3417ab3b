// Writes checks for what the emitted text assumes: `static_assert`s on the layout of the user's types, and run-time
// checks on the arguments.
#pragma once

#include "emit/entry.hpp"

namespace ebb::compiler {

/// Returns assertions, for file scope, which fail if a compiler lays out one of the classes in `text` differently.
std::string layout_assertions(llvm::StringRef text, const Spellings& spellings);

/// Returns the function that the user calls. It checks the arguments, and then calls the entry of the same name in the
/// namespace `unchecked`.
std::string checked_entry(const llvm::Function& entry, const Exported& derivative, const Unit& unit);

}  // namespace ebb::compiler
