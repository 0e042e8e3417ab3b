// The link step. The compiler runs it in place of the linker, under the linker's name; see linker/link_step.hpp.
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>

#include "linker/link_step.hpp"

int main(int count, const char** words) {
  const llvm::InitLLVM library(count, words);
  ebb::compiler::run_link_step({words, words + count}, llvm::sys::fs::getMainExecutable(words[0], nullptr));
}
