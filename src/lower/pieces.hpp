// Cuts a very long function into pieces, because several of LLVM's passes take time quadratic in its length.
//
//   @f: 20,000 instructions     =>     @f: call @f.piece(...); call @f.piece.1(...); ...
//
// Long blocks are split first. Each run of blocks that control enters only at its start is then extracted as a function
// that is never inlined. A loop stays whole unless it is longer than a few pieces.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Returns the new functions.
std::vector<llvm::Function*> cut_into_pieces(llvm::Function& function);

}  // namespace ebb::compiler
