// The *typed operations*, which are calls that generated code uses until lower/lower.hpp replaces them.
//
// A value is *linear* if it is a tangent or an adjoint, and *primal* if it belongs to the original function. A *frame*
// is the part of the tape that belongs to one call or loop, and a *slot* is one stored value in a frame.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "ir/kind.hpp"

namespace ebb::compiler {

enum class Operation : std::uint8_t {
  none,
  /// scale(linear, partial) is their product, except that zero times anything is zero.
  scale,
  /// locate(present, shadow, primal, arena, plane, fallback) is the shadow if it is present, and otherwise the
  /// Fallback.
  locate,
  /// sink(linear, seed) says that the adjoint of `linear` starts at `seed`.
  sink,
  /// pullback(propagate, frame, arena, linear...) is the linear part of a call.
  pullback,
  /// write_slot(frame, slot, offset, count, index, value) stores the value at frame + count * offset + index * size.
  /// The slot's number is negative in a term of a sum, whose tape is read back at once.
  write_slot,
  /// read_slot(frame, slot, offset, count, index) loads what write_slot stored.
  read_slot,
  /// accumulate(address, amount) adds to an adjoint in memory. Any two of these may run in either order.
  accumulate,
  /// add_shared(address, amount) adds to an adjoint to which other threads may add at the same time.
  add_shared,
  /// undo(address, old) makes the reverse sweep store the old value at the address.
  undo,
  /// either_order(step, last) is the iteration to reverse, which is last - step. If memory allows, it may be step.
  either_order,
  /// flush(address, bytes) adds the thread's private sums for these bytes to the real adjoint.
  flush,
  /// take(address) reads an adjoint and zeroes it, while other threads of a device may do the same.
  take,
  /// shuffle(linear, source, mask) is the value of `linear` in another lane of the warp.
  shuffle,
  /// unshuffle(linear, source, mask) is the sum of `linear` over the lanes whose source is this lane.
  unshuffle,
  /// watch(linear, value, name, place) is `linear` unchanged. Its adjoint times the value is logged as a rounding
  /// error.
  watch,
  /// make(frame, count) allocates an array of frames in a derivative that is written as C++.
  make,
  /// has_thrown() tells, in such a derivative, whether the preceding call threw.
  has_thrown,
  /// rethrow() lets the exception of that call go on.
  rethrow,
};

/// Which other threads may update the adjoint of an access at the same time.
enum class Contention : std::uint8_t {
  none,
  team,      ///< The threads of a parallel region.
  grid,      ///< Any thread of a kernel.
  warp,      ///< Any thread of a kernel, and neighbouring threads often have the same address.
  block,     ///< Any thread of a kernel, and a whole block has the same address, which nothing writes.
  possible,  ///< Any thread on the device, unless the address turns out to be on the thread's stack.
};

/// What `locate` gives where there is no shadow.
enum class Fallback : std::uint8_t {
  zeros,    ///< Read-only memory that holds zero.
  discard,  ///< Memory that nothing reads.
  look_up,  ///< The arena's shadow for that address.
  window,   ///< The same shadow, which may move afterwards (lower/windows.hpp).
};

inline Fallback fallback_of(const llvm::CallBase& locate) {
  return static_cast<Fallback>(llvm::cast<llvm::ConstantInt>(locate.getArgOperand(5))->getZExtValue());
}

/// Whether a `locate` falls back on the arena's table.
inline bool looks_up(const llvm::CallBase& locate) {
  return fallback_of(locate) == Fallback::look_up || fallback_of(locate) == Fallback::window;
}

/// Set on the allocations and the slots of a frame, if they are to be written as C++. It holds the frame's size.
inline constexpr llvm::StringLiteral frame_metadata = "ebb.frame";

Operation operation_of(const llvm::Value& value);
Operation operation_named(llvm::StringRef symbol);

llvm::CallInst* emit(llvm::IRBuilderBase& builder, Operation operation, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments, const llvm::Twine& name = "");

/// Adds two adjoints. Such sums may be taken in any order, which lets reverse loops vectorise.
llvm::Value* adjoint_sum(llvm::Value* a, llvm::Value* b, llvm::IRBuilderBase& builder, const llvm::Twine& name = "");

/// Gives line zero to the calls that have no source position. LLVM needs a position on every call that it could inline.
void position_calls(llvm::Function& function);

/// Returns the alignment of an access to a shadow. On the host it is 1, since the user's adjoint may be less aligned
/// than the argument. A device would move unaligned data byte by byte, so there it is the type's own.
llvm::Align shadow_alignment(llvm::Type* type, const llvm::IRBuilderBase& builder);

void set_contention(llvm::Instruction& access, Contention contention);
Contention contention_of(const llvm::Instruction& access);

/// Marks a load, a store or a copy as one that moves tangents. Arithmetic needs no mark: it is linear if an operand is.
void mark_linear(llvm::Instruction& instruction);
void unmark_linear(llvm::Instruction& instruction);
bool is_marked_linear(const llvm::Instruction& instruction);

}  // namespace ebb::compiler
