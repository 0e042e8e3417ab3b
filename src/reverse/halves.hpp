// The two functions into which a linearised function is split, and the calls between them.
//
//   {%y, %d_y} = @f.forward(%x, %arena, %d_x)     =>     {%y, %frame} = @f.primal(%x, %arena)
//                                                        {%d_y} = pullback(@f.propagate, %frame, %arena, %d_x)
#pragma once

#include "forward/linearize.hpp"

namespace ebb::compiler {

struct Halves {
  const LinearFunction* linear;
  /// Takes the parameters but for the tangents. Returns the result, its shadow pointers, and the frame.
  /// The thunk's returns only the frame, or under `gradient` only the result.
  llvm::Function* primal;
  /// Takes the frame, the arena and the adjoints of the result. Returns those of the parameters.
  /// Under `gradient` the thunk's is the same function as its primal.
  llvm::Function* propagate;
  llvm::SmallVector<llvm::Argument*> tangent_parameters;  ///< Still those of the linear function.
};

/// By linear function.
using AllHalves = llvm::MapVector<const llvm::Function*, Halves>;

/// Moves each body into its primal, where a call becomes a primal and a pullback, and a returned
/// tangent a sink. The frame that a primal returns is poison until `return_frame`.
AllHalves split_in_halves(const Linearization& linearization, Mode mode);

void return_frame(llvm::ReturnInst& exit, llvm::Value* frame);

/// Makes the source positions in `propagate` those of code inlined from the primal.
void adopt_debug_locations(const Halves& halves);

}  // namespace ebb::compiler
