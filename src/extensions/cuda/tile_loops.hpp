// Finds the sums of a reverse sweep that can be gathered (gathers.hpp).
//
// The input is a kernel's reverse sweep in SSA form, in which all threads of a block reach every barrier. A sum
// `add_shared(address, amount)` in an innermost loop can be gathered if all of these hold:
//
// 1. The address lies in shared memory. It is a formula in the iteration, the parameters and the thread's coordinates,
//    and it lacks a coordinate that the kernel reads. The threads that differ only in such coordinates are a *group*.
// 2. Another thread can compute the amount, and the loop's branches, from the iteration and from values that were
//    known before the loop. They may read shared and global memory, but no thread's stack.
// 3. Every path from the loop leads to one barrier. Until then nothing writes what the amount reads, and nothing but
//    other sums touches the adjoint.
//
// By 2 and 3 the amount is the same at the barrier as in the loop, and by 3 no one notices that the sum comes later.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

#include <optional>

#include "ir/control_flow.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

/// A set of the coordinates threadIdx.x, y and z, with a bit for each.
using Axes = unsigned;

/// The sums of one loop that have the same group.
struct Gather {
  Axes group;  ///< The members of a group differ in these coordinates, which are consecutive.
  llvm::SmallVector<llvm::CallInst*> sums;
  /// The loop's instructions that the amounts and the branches need.
  llvm::SetVector<llvm::Instruction*> slice;
};

struct TileLoop {
  llvm::Loop* loop;
  llvm::Instruction* barrier;
  llvm::SmallVector<Gather, 2> gathers;
  /// The values from before the loop that the slices need, and that have no formula.
  llvm::SetVector<llvm::Value*> inputs;
};

/// Knows the values that have a *formula*: those that any thread can compute from the parameters, a thread's
/// coordinates, and the counter of one loop.
class Formulas {
 public:
  Formulas(const llvm::Loop& loop, const Library& library);

  /// Returns the coordinates in a value's formula, or nothing if the value has none. The bit `of_counter` stands for
  /// the counter.
  std::optional<Axes> axes_of(const llvm::Value& value);

  static constexpr Axes of_counter = 8;

 private:
  std::optional<Axes> find_axes(const llvm::Instruction& instruction);

  const Library& library_;
  llvm::DenseMap<const llvm::Value*, std::optional<Axes>> known_;
};

/// `read` are the coordinates that the kernel reads. Another thread can read a tape unless it is on the stack.
std::vector<TileLoop> find_tile_loops(ControlFlow& flow, Axes read, bool is_tape_on_stack, const Library& library);

}  // namespace ebb::compiler
