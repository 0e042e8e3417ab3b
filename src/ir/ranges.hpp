// Computes the range of addresses that an access touches in a loop nest. The range can then be announced to the runtime
// once, before the nest, so that the loops still vectorise.
//
//   for i in 0..m:                           watch(&a[0], &a[(m - 1) * n + (n - 1)])
//     for j in 0..n: a[i * n + j] = ...  =>  for i in 0..m: ...
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>

#include "ir/control_flow.hpp"

namespace ebb::compiler {

struct Range {
  llvm::Value* begin;
  llvm::Value* bytes;
};

/// All that one access touches in some loops around it. Its extreme addresses are among the corners.
struct Box {
  llvm::Instruction* place;  ///< The corners and the conditions are known here.
  llvm::SmallSetVector<const llvm::SCEV*, 4> corners;
  llvm::SmallVector<std::pair<llvm::Value*, bool>> conditions;  ///< The access runs only if each has this value.
  const llvm::SCEV* count;                                      ///< The number of times that the access then runs.
};

/// Returns the box of an access, for as many of the loops around it as allow one, up to but excluding `limit`.
Box widest_box(llvm::Instruction& access, llvm::Value& address, const llvm::Loop* limit, ControlFlow& flow);

/// Computes the range of a box at its place, and leaves the builder there. The access has `size` bytes.
Range range_of(const Box& box, std::uint64_t size, ControlFlow& flow, llvm::IRBuilderBase& builder);

/// Returns a range that holds all that a load or a store touches. The builder is left where the range is known. That is
/// before the outermost loop, within `limit`, over which the range's ends can be computed.
Range hoisted_range(llvm::Instruction& access, const llvm::Loop* limit, ControlFlow& flow,
                    llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
