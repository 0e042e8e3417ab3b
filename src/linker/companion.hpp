// The *companion* is a C++ file that the link step writes and compiles for the C files of a program.
//
// The partial derivatives, the support functions, the stand-ins and the adaptors of rules are all C++ in Ebb's headers,
// which a C file cannot include. The companion is never linked. It only stores those bodies, as any file does.
#pragma once

#include "linker/catalogue.hpp"
#include "linker/files.hpp"

namespace ebb::compiler {

/// Returns an object with one stored file. `compiler` is the path of ebb++.
Binary compile_companion(const Catalogue& catalogue, llvm::StringRef compiler, const Cache& cache);

}  // namespace ebb::compiler
