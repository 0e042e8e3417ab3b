// The normal form of CUDA.
//
//   %y = @__shfl_down_sync(%mask, %x, 1, 32)  =>  %y = @shuffle_double(%x, source_of_shfl_down(1, 32), %mask)
//   %i = @__nv_float_as_int(%x)               =>  %i = bitcast %x
//   load @tile                                =>  %tile = @ebb.shared(@tile, 512);  load %tile
//   @cudaMalloc(%p, %n)                       =>  @cudaMalloc(%q, %n);  *%p = note_device_allocation(*%q, %n)
//
// So shared and device memory are allocations like any other.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

/// Returns whether it has dealt with the call.
bool expand_cuda(llvm::CallBase& call, const Library& library);

/// Runs `optimise`, and keeps it from unrolling the loop over a tile. That loop's loads can then be repeated in
/// reverse.
void keep_tile_loops(llvm::Function& kernel, const Library& library, llvm::function_ref<void()> optimise);

/// Leaves only generic pointers in the thunk of a kernel.
void stand_in_for_shared(llvm::Function& kernel);

}  // namespace ebb::compiler
