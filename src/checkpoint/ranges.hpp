// Announces a loop nest's writes once, before it, so that it still vectorises.
//
//   for i in 0..m:                           watch(&a[0], &a[(m - 1) * n + (n - 1)])
//     for j in 0..n: a[i * n + j] = ...  =>  for i in 0..m: ...
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "core/control_flow.hpp"

namespace ebb::compiler {

struct Range {
  llvm::Value* begin;
  llvm::Value* bytes;
};

/// A range that holds all that a load or store touches. The builder is left where it is known: before the
/// outermost loop, within `limit`, over which its ends can be computed.
Range hoisted_range(llvm::Instruction& access, const llvm::Loop* limit, ControlFlow& flow,
                    llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
