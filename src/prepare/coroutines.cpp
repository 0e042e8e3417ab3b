#include "prepare/coroutines.hpp"

#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace ebb::compiler {

void split_coroutines(Module& module) {
  const auto is_for_coroutines = [](const Function& function) {
    return function.getName().starts_with("llvm.coro.") && !function.use_empty();
  };
  if (none_of(module, is_for_coroutines)) return;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager call_graph;
  ModuleAnalysisManager modules;
  PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, "coro-early,cgscc(coro-split),coro-cleanup"));
  passes.run(module, modules);
}

}  // namespace ebb::compiler
