// The *link step* runs in place of the linker, and makes the derivatives that need code from several files.
//
// 1. It runs the real linker once, as a trial. The result has the stored files of just the objects that the linker
//    chose. If no request waits and the linker had nothing to say, that result is final.
// 2. It lists which file defines each symbol (catalogue.hpp), also in the shared libraries that the result needs.
// 3. It makes one object for each file that waits (derive.hpp).
// 4. It runs the linker again, with those objects added.
#pragma once

#include <llvm/ADT/ArrayRef.h>

namespace ebb::compiler {

/// `words` is the linker's command line, and `own_path` is that of the running program. This ends the process.
[[noreturn]] void run_link_step(llvm::ArrayRef<const char*> words, llvm::StringRef own_path);

}  // namespace ebb::compiler
