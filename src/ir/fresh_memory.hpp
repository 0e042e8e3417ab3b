// An alias analysis with one rule: a pointer that existed before an allocation does not point into it.
//
//   loop: %in = phi [%first], [%out]
//         %out = call @new(%n)            in[i] and out[j] are apart, though both come from this call
//
// LLVM's own alias analysis gives up at the phi, which leaves `in[i]` in the inner loop and keeps that loop scalar.
#pragma once

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/IR/Dominators.h>

namespace ebb::compiler {

class FreshMemory : public llvm::AAResultBase {
 public:
  explicit FreshMemory(const llvm::DominatorTree& dominators) : dominators_(dominators) {}

  llvm::AliasResult alias(const llvm::MemoryLocation& a, const llvm::MemoryLocation& b, llvm::AAQueryInfo& query,
                          const llvm::Instruction* context);

  bool invalidate(llvm::Function& function, const llvm::PreservedAnalyses& preserved,
                  llvm::FunctionAnalysisManager::Invalidator& invalidator) {
    return invalidator.invalidate<llvm::DominatorTreeAnalysis>(function, preserved);
  }

 private:
  [[nodiscard]] bool is_older(const llvm::Value& old, const llvm::Value& fresh) const;

  const llvm::DominatorTree& dominators_;
};

struct FreshMemoryAnalysis : llvm::AnalysisInfoMixin<FreshMemoryAnalysis> {
  using Result = FreshMemory;
  static inline llvm::AnalysisKey Key;  // NOLINT(readability-identifier-naming): LLVM's name

  Result run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
    return FreshMemory(analyses.getResult<llvm::DominatorTreeAnalysis>(function));
  }
};

}  // namespace ebb::compiler
