// Derivatives of derivatives, innermost first.
//
//   %entry = call @ebb_generated(@thunk, entry)     =>     call @thunk.forward(...)
//   call %entry(...)
//
// An inner request is generated once more, as ordinary code. The outer one then needs no rule for it.
#pragma once

#include "pipeline/analyse.hpp"
#include "pipeline/demand.hpp"
#include "pipeline/transform.hpp"

namespace ebb::compiler {

class Nesting {
 public:
  Nesting(Compilation& compilation, Demand& demand)
      : compilation_(compilation), program_(compilation.program), library_(compilation.library), demand_(demand) {}

  /// Replaces the requests that this one reaches with their derivatives, and then analyses it.
  Analysis analyse_outer(const Request& request);

  /// Makes a request's derivative as ordinary code, once.
  const Derived& derive(const Request& request);

  [[nodiscard]] bool has_inner_request(llvm::Function& thunk) const { return !markers_behind(thunk).empty(); }

 private:
  /// Returns why some of the requests that the thunk reaches are left as they were.
  std::vector<Refusal> resolve(llvm::Function& thunk);

  /// Returns the calls of ebb_generated in all that a function names.
  [[nodiscard]] llvm::SmallVector<llvm::CallInst*> markers_behind(llvm::Function& start) const;
  [[nodiscard]] bool is_under_way(const llvm::CallInst& marker) const;
  void define_dispatchers(llvm::Function& function);

  Compilation& compilation_;
  Program& program_;
  const Library& library_;
  Demand& demand_;
  std::map<std::pair<const llvm::Function*, Mode>, Derived> derived_;
  llvm::SmallPtrSet<const llvm::Value*, 4> under_way_;
};

}  // namespace ebb::compiler
