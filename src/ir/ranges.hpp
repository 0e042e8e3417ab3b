// Computes the range of addresses that an access touches in a loop nest. The range can then be announced to the runtime
// once, before the nest, so that the loops still vectorise.
//
//   for i in 0..m:                           watch(&a[0], &a[(m - 1) * n + (n - 1)])
//     for j in 0..n: a[i * n + j] = ...  =>  for i in 0..m: ...
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "ir/control_flow.hpp"

namespace ebb::compiler {

struct Range {
  llvm::Value* begin;
  llvm::Value* bytes;
};

/// Returns a range that holds all that a load or a store touches. The builder is left where the range is known. That is
/// before the outermost loop, within `limit`, over which the range's ends can be computed.
Range hoisted_range(llvm::Instruction& access, const llvm::Loop* limit, ControlFlow& flow,
                    llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
