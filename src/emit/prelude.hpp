// The helpers that a derivative's text may use. They go at the top of each file that needs one.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace ebb::compiler {

/// Those that `text` uses. Each has a guard, so that a program may include several files.
std::string prelude_for(llvm::StringRef text);

/// Whether a variable of this name would hide a helper.
bool is_in_prelude(llvm::StringRef name);

}  // namespace ebb::compiler
