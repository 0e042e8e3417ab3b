#include "extensions/cuda/uniformity.hpp"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/IR/PassInstrumentation.h>

#include "extensions/cuda/calls.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Tells LLVM's analysis which values are sources of divergence.
class Sources : public WithUniformity<TargetTransformInfoImplCRTPBase<Sources>> {
 public:
  Sources(const Flow& flow, Uniformity::Group group)
      : WithUniformity<TargetTransformInfoImplCRTPBase>(flow.request().thunk->getDataLayout()),
        flow_(flow),
        group_(group) {}

  bool hasBranchDivergence(const Function*) const override { return true; }

  InstructionUniformity getInstructionUniformity(const Value* value) const override {
    const auto* call = dyn_cast<CallBase>(value);
    if (call && flow_.library().describe(*call).sync == Sync::barrier && group_ != Uniformity::launch)
      return InstructionUniformity::AlwaysUniform;
    return (call ? differs(*call) : differs(*value)) ? InstructionUniformity::NeverUniform
                                                     : InstructionUniformity::Default;
  }

 private:
  [[nodiscard]] bool differs(const CallBase& call) const {
    if (const auto coordinate = coordinate_of(call)) return *coordinate < group_;
    if (extent_of(call) || flow_.library().describe(call).is_per_block) return false;
    // Any call other than pure arithmetic may read the thread's index.
    const Function* callee = call.getCalledFunction();
    const bool is_arithmetic =
        callee && (callee->isIntrinsic() ? !callee->isTargetIntrinsic() : is_of_libdevice(*callee));
    return !is_arithmetic || !call.doesNotAccessMemory();
  }

  [[nodiscard]] bool differs(const Value& value) const {
    const auto* load = dyn_cast<LoadInst>(&value);
    if (!load) return isa<AtomicRMWInst, AtomicCmpXchgInst>(value);
    const Space space = space_of(flow_.targets(*load->getPointerOperand()), flow_);
    return !load->isSimple() || !(space == Space::global || (space == Space::shared && group_ != Uniformity::launch));
  }

  const Flow& flow_;
  Uniformity::Group group_;
};

}  // namespace

Space space_of(const Targets& address, const Flow& flow) {
  std::optional<Space> all;
  for (const Target& target : address) {
    const Object& object = flow.memory()[target.object];
    Space space = object.home == Home::stack ? Space::stack : Space::global;
    if (object.home == Home::heap)
      space = flow.library().describe(cast<CallBase>(*object.site)).is_per_block ? Space::shared : Space::mixed;
    all = all.value_or(space) == space ? space : Space::mixed;
  }
  return all.value_or(Space::mixed);
}

Uniformity::Uniformity(const Flow& flow, Group group) : kernel_(*flow.request().thunk), group_(group) {
  analyses_.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses_.registerPass([] { return DominatorTreeAnalysis(); });
  analyses_.registerPass([] { return CycleAnalysis(); });
  analyses_.registerPass([] { return UniformityInfoAnalysis(); });
  analyses_.registerPass([&] {
    return TargetIRAnalysis(
        [&flow, group](const Function&) { return TargetTransformInfo(make_target_model<Sources>(flow, group)); });
  });
  facts_ = &analyses_.getResult<UniformityInfoAnalysis>(kernel_);
}

BlockSet Uniformity::divergent_code() const {
  const BlockSet returning = returning_blocks(kernel_);
  const PostDominatorTree joins(kernel_);
  BlockSet divergent;
  for (const BasicBlock& fork : kernel_) {
    // A path that never returns does not count, because a failed assertion ends the whole launch.
    const auto ways = count_if(successors(&fork), [&](const BasicBlock* next) { return returning.contains(next); });
    if (ways < 2 || !is_fork(*fork.getTerminator())) continue;
    const BasicBlock* join = joins.getNode(&fork)->getIDom()->getBlock();
    SetVector<const BasicBlock*> between(succ_begin(&fork), succ_end(&fork));
    for (std::size_t next = 0; next < between.size(); ++next)
      if (between[next] != join) {
        divergent.insert(between[next]);
        insert_all(between, successors(between[next]));
      }
  }
  return divergent;
}

}  // namespace ebb::compiler
