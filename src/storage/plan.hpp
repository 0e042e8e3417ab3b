// Chooses what to store. All else that the reverse sweep needs is recomputed from that.
//
//   %f = load i16, ptr %p        overwritten later, so it cannot be loaded again   =>  stored, 2 bytes
//   %w = sitofp %f to double     needed; cheaper to convert again than to store    =>  recomputed
//   %e = call @exp(%w)           needed; dearer to compute again than to store     =>  stored, 8 bytes
//
// The choice is a minimum cut. A value is two nodes: the edge between them costs its storage, and the
// edge from the source costs its recomputation, which also pulls in its operands.
#pragma once

#include "storage/scope.hpp"

namespace ebb::compiler {

llvm::SetVector<llvm::Value*> choose_stored(const Scope& scope);

/// Why a value that was chosen is not recomputed, as a clause.
llvm::StringRef reason_to_store(const llvm::Value& value, const Scope& scope);

}  // namespace ebb::compiler
