// Expresses PTX's shuffles, and CUB's, as a shuffle that names its source lane.
//
//   %y = @cub::ShuffleDown<32>(%x, 1, %last, %mask)  =>  %y = @shuffle_double(%x, <lane + 1 if at most %last>, %mask)
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "model/library.hpp"

namespace ebb::compiler {

enum class ShuffleKind : std::uint8_t { up, down, butterfly, index };

struct ShuffleSource {
  llvm::Value* lane;  ///< It is the thread's own lane if the wanted one is out of range.
  llvm::Value* is_in_range;
};

llvm::Value* own_lane(llvm::IRBuilderBase& builder);

/// Computes which lane PTX's `shfl.sync` reads. `operand` is a distance or a lane. `bounds` holds the furthest lane of
/// a segment in its low five bits, and from bit 8 a mask of the bits of a lane that name its segment.
ShuffleSource source_of(ShuffleKind kind, llvm::Value* operand, llvm::Value* bounds, llvm::IRBuilderBase& builder);

/// Returns the `value` of another lane. It must be a float, a double, or an integer of 32 or 64 bits.
llvm::Value* create_shuffle(llvm::Value* value, llvm::Value* lane, llvm::Value* mask, const Library& library,
                            llvm::IRBuilderBase& builder);

/// Replaces a call of CUB's ShuffleUp, ShuffleDown or ShuffleIndex on a float or a double, whose own code would split
/// the number into integers. Returns whether it did.
bool expand_cub_shuffle(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler
