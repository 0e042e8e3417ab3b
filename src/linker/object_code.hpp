// Optimises the derivatives that the link step has made, and compiles them to an object file.
#pragma once

#include <llvm/IR/Module.h>

#include "ir/stored_file.hpp"

namespace ebb::compiler {

/// Each function carries the features of its processor, so the settings need not.
std::string compile(llvm::Module& module, const StoredFile::Settings& settings);

}  // namespace ebb::compiler
