// Tests each new adjoint, for `ebb++ --trap-nan`.
//
//   %d_a = scale(%d_y, %partial)      =>      %d_a = scale(%d_y, %partial)
//                                             call @check_adjoint(%arena, %d_y is bad, %d_a is bad, "flow.cpp:41")
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Tests for NaN and infinity where the transpose of `at` computes the adjoint `made` from the adjoint `given`.
void trap_bad_adjoint(const llvm::Instruction& at, llvm::Value& given, llvm::Value& made, llvm::Value& arena,
                      const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler
