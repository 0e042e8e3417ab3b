// Rewrites CUDA's constructs into the forms that the later stages know.
//
//   %y = @__shfl_down_sync(%mask, %x, 1, 32)  =>  %y = @shuffle_double(%x, source_of_shfl_down(1, 32), %mask)
//   %i = @__nv_float_as_int(%x)               =>  %i = bitcast %x
//   load @tile                                =>  %tile = @ebb.shared(@tile, 512);  load %tile
//   @cudaMalloc(%p, %n)                       =>  @cudaMalloc(%q, %n);  *%p = note_device_allocation(*%q, %n)
//
// So shared and device memory are allocations like any other.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Rewrites one call, and returns whether the call needs no further normalisation.
bool expand_cuda(llvm::CallBase& call, const Library& library);

/// Runs `optimise`, and keeps it from unrolling a loop that reads a tile of shared memory between barriers. The reverse
/// sweep can then repeat that loop's loads.
void keep_tile_loops(llvm::Function& kernel, const Library& library, llvm::function_ref<void()> optimise);

/// Replaces each __shared__ variable with a call of its stand-in, so that a kernel's thunk has only generic pointers.
void stand_in_for_shared(llvm::Function& kernel);

}  // namespace ebb::compiler
