// Replaces the typed operations of ir/operations.hpp with plain instructions. Lowering runs once every request is done.
//
//   %w = read_slot(%frame, w, 8, %n, %i)     =>     %w = load double, ptr (%frame + 8 * %n + 8 * %i)
//   %d = scale(%d_y, %w)                     =>     %d = (%w != 0 ? %d_y : 0) * (%d_y != 0 ? %w : 0)
//
// The operations are lowered in rounds, because the tuning passes need to see some of them:
//
// 1. The platform lowers its own operations. On a device, steps 2 to 4 are then skipped.
// 2. Tape slots become loads and stores, and sums that threads share become private ones (private_sums.hpp).
// 3. Loops find their looked-up shadows (windows.hpp) and get their fast copies (tune/versioning.hpp). Then `locate` is
//    lowered.
// 4. Loops are cut into strips (tune/strips.hpp).
// 5. `scale` and `accumulate` are lowered, and the support functions are inlined.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

void lower(llvm::ArrayRef<llvm::Function*> functions, const Library& library);

/// Lowers a derivative that is to be differentiated again. `scale` and the calls of support functions remain.
void lower_nested(llvm::Function& function, const Library& library);

}  // namespace ebb::compiler
