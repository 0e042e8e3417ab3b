// Holds the source of the *prelude*: the helpers, such as `Tape`, that emitted text may use. A file starts with only
// those that a search of its text finds.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ebb::compiler {

/// Returns the helpers that `text` uses. Each has an include guard, so that a program may include several emitted
/// files.
std::string prelude_for(llvm::StringRef text);

/// Returns whether a variable of this name would hide a helper.
bool is_in_prelude(llvm::StringRef name);

}  // namespace ebb::compiler
