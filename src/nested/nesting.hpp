// Derivatives of derivatives, innermost first.
//
//   %entry = call @ebb_generated(@thunk, entry)     =>     call @thunk.forward(...)
//   call %entry(...)
//
// An inner request is generated once more, as ordinary code. The outer one then needs no rule for it.
#pragma once

#include "core/refusal.hpp"
#include "pipeline/demand.hpp"
#include "pipeline/exports.hpp"
#include "prepare/prepare.hpp"

namespace ebb::compiler {

/// What the stages made of one request.
struct Derived {
  Exported facts;
  std::vector<llvm::Function*> functions;  ///< None if it is refused.
  std::vector<Refusal> refusals;
};

class Nesting {
 public:
  using Derive = std::function<Derived(const Request&)>;

  Nesting(Program& program, const Library& library, Preparer& preparer, Demand& demand, Derive derive)
      : program_(program), library_(library), preparer_(preparer), demand_(demand), derive_(std::move(derive)) {}

  /// Replaces the requests that a thunk reaches with their derivatives. Returns why some are left.
  std::vector<Refusal> resolve(llvm::Function& thunk);

  const Derived& derive(const Request& request);

 private:
  /// The calls of ebb_generated in all that a function names.
  [[nodiscard]] llvm::SmallVector<llvm::CallInst*> markers_behind(llvm::Function& start) const;
  [[nodiscard]] bool is_under_way(const llvm::CallInst& marker) const;
  void define_dispatchers(llvm::Function& function);

  Program& program_;
  const Library& library_;
  Preparer& preparer_;
  Demand& demand_;
  Derive derive_;
  std::deque<Request> requests_;
  std::map<std::pair<const llvm::Function*, Mode>, Derived> derived_;
  llvm::SmallPtrSet<const llvm::Value*, 4> under_way_;
};

}  // namespace ebb::compiler
