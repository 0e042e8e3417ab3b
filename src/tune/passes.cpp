#include "tune/passes.hpp"

#include "ir/compatibility.hpp"
#include "tune/prefetch.hpp"
#include "tune/speculation.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct BeforeVectorisers : PassInfoMixin<BeforeVectorisers> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    const bool changed =
        speculate_products(function, blocks_to_vectorise(analyses.getResult<LoopAnalysis>(function),
                                                         analyses.getResult<ScalarEvolutionAnalysis>(function)));
    return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct AfterVectorisers : PassInfoMixin<AfterVectorisers> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    const bool prefetches = prefetch_tape(function, analyses.getResult<LoopAnalysis>(function));
    return speculate_products(function, BlockSet()) || prefetches ? PreservedAnalyses::none()
                                                                  : PreservedAnalyses::all();
  }
};

}  // namespace

void add_tuning(PassBuilder& builder, const std::function<bool()>& has_derivatives) {
  const auto is_wanted = [has_derivatives](OptimizationLevel level) {
    return level.getSpeedupLevel() > 1 && !level.isOptimizingForSize() && has_derivatives();
  };
  builder.registerVectorizerStartEPCallback([is_wanted](FunctionPassManager& passes, OptimizationLevel level) {
    if (is_wanted(level)) passes.addPass(BeforeVectorisers());
  });
  register_after_vectorisers(builder, [is_wanted](FunctionPassManager& passes, OptimizationLevel level) {
    if (is_wanted(level)) passes.addPass(AfterVectorisers());
  });
}

}  // namespace ebb::compiler
