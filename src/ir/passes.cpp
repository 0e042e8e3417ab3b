#include "ir/passes.hpp"

#include "ir/compatibility.hpp"
#include "ir/fresh_memory.hpp"

namespace ebb::compiler {

Passes::Passes(llvm::StringRef pipeline) {
  function_analyses_.registerPass([] { return FreshMemoryAnalysis(); });
  function_analyses_.registerPass([&] {
    llvm::AAManager aliasing = builder_.buildDefaultAAPipeline();
    aliasing.registerFunctionAnalysis<FreshMemoryAnalysis>();
    return aliasing;
  });
  builder_.registerModuleAnalyses(module_analyses_);
  builder_.registerCGSCCAnalyses(call_graph_analyses_);
  builder_.registerFunctionAnalyses(function_analyses_);
  builder_.registerLoopAnalyses(loop_analyses_);
  builder_.crossRegisterProxies(loop_analyses_, function_analyses_, call_graph_analyses_, module_analyses_);
  register_missing_passes(builder_);
  if (llvm::Error error = builder_.parsePassPipeline(passes_, pipeline)) llvm::report_fatal_error(std::move(error));
}

void Passes::run(llvm::Function& function) {
  passes_.run(function, function_analyses_);
  function_analyses_.clear();  // the stages change functions without telling the analysis manager
}

}  // namespace ebb::compiler
