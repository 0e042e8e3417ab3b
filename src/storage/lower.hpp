// Replaces the typed operations with plain instructions. It runs last, once every request is done.
//
//   %w = read_slot(%frame, w, 8, %n, %i)     =>     %w = load double, ptr (%frame + 8 * %n + 8 * %i)
//   %d = scale(%d_y, %w)                     =>     %d = (%w != 0 ? %d_y : 0) * (%d_y != 0 ? %w : 0)
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

void lower(llvm::ArrayRef<llvm::Function*> functions, const Library& library);

/// For a derivative that is to be differentiated again. Its calls of support functions stay.
void lower_nested(llvm::Function& function, const Library& library);

}  // namespace ebb::compiler
