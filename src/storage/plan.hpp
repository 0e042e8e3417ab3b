// Takes the primal values that a reverse sweep needs, and chooses which values to store on the tape. The sweep
// recomputes everything else from those.
//
//   %f = load i16, ptr %p        overwritten later, so it cannot be loaded again   =>  stored, 2 bytes
//   %w = sitofp %f to double     needed; cheaper to convert again than to store    =>  recomputed
//   %e = call @exp(%w)           needed; dearer to compute again than to store     =>  stored, 8 bytes
//
// The choice is a minimum cut of a graph in which each value has two nodes, `recomputed` and `available`:
//
// 1. The edge from the source to `recomputed` costs the value's recomputation. It is unbounded if the value cannot be
//    recomputed.
// 2. The edge from `recomputed` to `available` costs the value's storage.
// 3. Unbounded edges lead from `available` to the sink if the sweep needs the value, and to the `recomputed` node of
//    each value that has it as an operand.
//
// A finite cut crosses no unbounded edge. So each needed value is either stored, or recomputed from operands that are
// available in turn. Costs are weighted by loop depth.
#pragma once

#include "storage/scope.hpp"

namespace ebb::compiler {

llvm::SetVector<llvm::Value*> choose_stored(const Scope& scope);

/// Returns the offers (scope.hpp) that the cheapest plan takes. An offer is like an operand of the loads that need it.
llvm::SetVector<llvm::Value*> choose_offers(const Scope& scope);

/// Returns the reason why a stored value is not recomputed, as a clause for `--explain`.
llvm::StringRef reason_to_store(const llvm::Value& value, const Scope& scope);

}  // namespace ebb::compiler
