// Runs LLVM's own passes on one function.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Passes/PassBuilder.h>

namespace ebb::compiler {

/// A pipeline of LLVM's function passes, written as for `opt`. It is the same for every target.
class Passes {
 public:
  explicit Passes(llvm::StringRef pipeline);

  void run(llvm::Function& function);

 private:
  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loop_analyses_;
  llvm::FunctionAnalysisManager function_analyses_;
  llvm::CGSCCAnalysisManager call_graph_analyses_;
  llvm::ModuleAnalysisManager module_analyses_;
  llvm::FunctionPassManager passes_;
};

}  // namespace ebb::compiler
