// Finds, before a loop, the shadows of all that the loop looks up by address (windows.hpp).
//
// Each kind of loop has its own way to bound the addresses. An innermost loop whose addresses move in steps joins its
// neighbouring accesses into one range (loop_look_ups.cpp). A nest takes one range for each access, which is its box
// (ir/ranges.hpp) or else the whole global array in which it lies (nest_look_ups.cpp).
#pragma once

#include "ir/control_flow.hpp"
#include "ir/operations.hpp"
#include "model/library.hpp"

namespace ebb::compiler {

enum LocateOperand : std::uint8_t { locate_present, locate_shadow, locate_primal, locate_arena, locate_plane };

/// A shorter loop costs less with a test at each access.
inline constexpr unsigned shortest_loop = 16;

/// No range spans a wider gap between accesses, since the shadows in the gap may be of no use.
inline constexpr std::int64_t widest_range_gap = 512;

/// An access that only some iterations make could lie outside its object in the others. Its range then has shadows that
/// nothing uses, so it may have only this many bytes.
inline constexpr std::int64_t longest_unsure_range = 1 << 16;

/// The memory that some accesses of a loop touch. All the values are computed before the loop.
struct LookUp {
  llvm::SmallVector<llvm::Use*> addresses;  ///< Each is a `locate`, with the same flag and plane as the first.
  llvm::Value* begin;                       ///< The lowest address, as an integer.
  llvm::Value* bytes;
  llvm::Value* own_shadow;  ///< The shadow of `begin` if the flag is set.
  llvm::Value* is_dense;    ///< Whether enough of the range is used for its shadows to be worth making.
};

/// These functions return nothing, and add no code, unless the ranges cover all the loop's look-ups.
llvm::SmallVector<LookUp, 4> loop_look_ups(llvm::Loop& loop, ControlFlow& flow, const Library& library);
llvm::SmallVector<LookUp, 4> nest_look_ups(llvm::Loop& loop, ControlFlow& flow, const Library& library);

Kind kind_at(const llvm::CallInst& locate);
bool is_never_present(const llvm::CallInst& locate);

/// Returns the address of a load, a store, a sum or a `flush`, if it is a `locate` that may use a window.
llvm::Use* windowed_address(llvm::Instruction& access);

/// Whether an instruction is a call that may look up a shadow itself.
bool may_move_shadows(const llvm::Instruction& instruction, const Library& library);

/// Returns the addresses that a loop looks up. Returns none if it may move shadows in another way, or may throw, since
/// its arrays then need not be as long as its bound says.
llvm::SmallVector<llvm::Use*> windowed_addresses(const llvm::Loop& loop, const Library& library);

}  // namespace ebb::compiler
