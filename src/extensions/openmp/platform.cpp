#include "extensions/openmp/platform.hpp"

#include "analysis/refuser.hpp"
#include "extensions/openmp/forks.hpp"
#include "extensions/openmp/reductions.hpp"
#include "extensions/openmp/rows.hpp"
#include "extensions/openmp/sharing.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct ConstructChecker : Refuser {
  ConstructChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void run() {
    SmallPtrSet<const DILocation*, 4> constructs;  // One construct may make several calls.
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (!call) return;
      const Callee callee = flow_.library().describe(*call);
      if (callee.sync == Sync::unsupported && constructs.insert(call->getDebugLoc().get()).second)
        refuse(*call, "cannot differentiate this OpenMP construct (" + call->getCalledOperand()->getName().str() + ")",
               "use those that docs/openmp.md lists, or move it to a function marked EBB_CONSTANT");
    });
  }
};

class Host : public Platform {
 public:
  bool prepare_regions(Function& caller, function_ref<void(Function&)> flatten) const override {
    return return_sums(caller, flatten);
  }

  void optimise(Function& function, const Library&, function_ref<void()> passes) const override {
    passes();
    if (split_into_rows(function)) passes();
  }

  void check_constructs(const Activity& activity, std::vector<Refusal>& refusals) const override {
    ConstructChecker(activity.flow(), refusals).run();
  }

  [[nodiscard]] std::unique_ptr<Threads> plan(const Activity& activity) const override {
    return std::make_unique<Sharing>(activity);
  }

  void lower_regions(Module& module, const Library& library) const override { fork_regions(module, library); }
};

}  // namespace

std::unique_ptr<Platform> openmp_platform() { return std::make_unique<Host>(); }

}  // namespace ebb::compiler
