// Splits each linear function into two *halves*. The *primal* runs the forward sweep and returns its frame on the tape,
// and *propagate* runs the reverse sweep from that frame. A call becomes a call of the primal and a `pullback`, which
// is the linear operation whose transpose calls propagate.
//
//   {%y, %d_y} = @f.forward(%x, %arena, %d_x)     =>     {%y, %frame} = @f.primal(%x, %arena)
//                                                        {%d_y} = pullback(@f.propagate, %frame, %arena, %d_x)
#pragma once

#include "forward/linearize.hpp"

namespace ebb::compiler {

struct Halves {
  const LinearFunction* linear;
  /// The primal takes all parameters except the tangents. It returns the result, the result's shadow pointers and the
  /// frame. The thunk's primal returns only the frame, or under `gradient` only the result.
  llvm::Function* primal;
  /// Propagate takes the frame, the arena and the adjoints of the result, and returns the adjoints of the parameters.
  /// If the sweeps are fused, as the thunk's are under `gradient`, it is the same function as the primal.
  llvm::Function* propagate;
  llvm::SmallVector<llvm::Argument*> tangent_parameters;  ///< These belong to the linear function.
};

/// Maps each linear function to its halves.
using AllHalves = llvm::MapVector<const llvm::Function*, Halves>;

/// Moves each body into its primal, splits the calls, and turns each returned tangent into a `sink` that seeds its
/// adjoint. Propagate is left empty. The frame that a primal returns is poison until `return_frame` sets it.
AllHalves split_in_halves(const Linearization& linearization, Mode mode);

void return_frame(llvm::ReturnInst& exit, llvm::Value* frame);

/// Rewrites the source positions in propagate as if its code had been inlined from the primal. LLVM requires each
/// position to lead back to the function that contains it.
void adopt_debug_locations(const Halves& halves);

}  // namespace ebb::compiler
