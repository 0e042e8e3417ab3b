// The typed operations that generated code is written in until storage/lower replaces them.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "core/kind.hpp"

namespace ebb::compiler {

enum class Operation : std::uint8_t {
  none,
  /// scale(linear, partial): their product, except that zero times anything is zero.
  scale,
  /// locate(present, shadow, primal, arena, plane, fallback): the shadow if it is present.
  locate,
  /// sink(linear, seed): the adjoint of `linear` starts at `seed`.
  sink,
  /// pullback(propagate, frame, arena, linear...): the linear part of a call.
  pullback,
  /// write_slot(frame, slot, offset, count, index, value): stores at frame + count * offset + index * size.
  /// The slot's number is negative in a sum's term, whose tape is read back at once.
  write_slot,
  /// read_slot(frame, slot, offset, count, index).
  read_slot,
  /// accumulate(address, amount): adds to an adjoint in memory. Any two may run in either order.
  accumulate,
  /// add_shared(address, amount): the same, where other threads may add at the same time.
  add_shared,
  /// undo(address, old): the reverse sweep stores the old value there.
  undo,
  /// either_order(step, last): the iteration to reverse, last - step. If memory allows, it may be step.
  either_order,
  /// settle(address, bytes): the thread's private sums there must reach the adjoint now.
  settle,
  /// take(address): reads an adjoint and zeroes it, where other threads of a device may do the same.
  take,
  /// shuffle(linear, source, mask): its value in another lane of the warp.
  shuffle,
  /// unshuffle(linear, source, mask): the sum of its values in the lanes whose source is this one.
  unshuffle,
  /// watch(linear, value, name, place): the same tangent. Its adjoint times the value is logged as a rounding error.
  watch,
  /// make(frame, count): an array of one of the structs in a derivative's text.
  make,
  /// has_thrown(): in that text, whether the call before it threw.
  has_thrown,
  /// rethrow(): lets that exception go on.
  rethrow,
};

/// Which other threads may update the adjoint of an access at the same time.
enum class Contention : std::uint8_t {
  none,
  team,      ///< Those of an OpenMP region.
  grid,      ///< Any of a kernel's.
  warp,      ///< Likewise, and neighbours often have the same address.
  block,     ///< Likewise, and all of a block have the same address, which nothing writes.
  possible,  ///< Any on the device, unless the address turns out to be on the thread's stack.
};

/// What `locate` gives where there is no shadow.
enum class Fallback : std::uint8_t {
  zeros,    ///< Read-only memory that holds zero.
  discard,  ///< Memory that nothing reads.
  look_up,  ///< The arena's shadow for that address.
};

inline Fallback fallback_of(const llvm::CallBase& locate) {
  return static_cast<Fallback>(llvm::cast<llvm::ConstantInt>(locate.getArgOperand(5))->getZExtValue());
}

/// On the allocations and the slots of one of the tape's frames, if they are to become text. It holds the frame's size.
inline constexpr llvm::StringLiteral frame_metadata = "ebb.frame";

Operation operation_of(const llvm::Value& value);
Operation operation_named(llvm::StringRef symbol);

llvm::CallInst* emit(llvm::IRBuilderBase& builder, Operation operation, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments, const llvm::Twine& name = "");

/// Adjoint sums may be taken in any order, which lets reverse loops vectorise.
llvm::Value* adjoint_sum(llvm::Value* a, llvm::Value* b, llvm::IRBuilderBase& builder, const llvm::Twine& name = "");

/// LLVM wants a source position on every call that it could inline. Those with none get line zero.
void position_calls(llvm::Function& function);

/// On the host a shadow inherits no alignment, since the user's adjoint may have less than the argument. A device would
/// then move it byte by byte.
llvm::Align shadow_alignment(llvm::Type* type, const llvm::IRBuilderBase& builder);

void set_contention(llvm::Instruction& access, Contention contention);
Contention contention_of(const llvm::Instruction& access);

/// Marks a load, store or copy as one of tangents. Arithmetic is linear if an operand is.
void mark_linear(llvm::Instruction& instruction);
void unmark_linear(llvm::Instruction& instruction);
bool is_marked_linear(const llvm::Instruction& instruction);

}  // namespace ebb::compiler
