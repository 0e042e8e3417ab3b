#include "short_cuts/sequels.hpp"

#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

Sequel find_sequel(const ExactTest& test, const Arms& arms, ControlFlow& control, const Flow& flow) {
  constexpr unsigned longest_sequel = 200;
  Sequel sequel;
  if (arms.join && !control.dominators().dominates(test.choice->getParent(), arms.join)) return sequel;
  const auto add_users = [&](Instruction& step) {
    for (Instruction* user : map_range(step.users(), CastTo<Instruction>)) {
      const auto* call = dyn_cast<CallBase>(user);
      const bool is_arithmetic = call ? is_contained({Role::elemental, Role::identity}, flow.library().role(*call))
                                      : isa<BinaryOperator, UnaryOperator, FPExtInst, FPTruncInst>(user);
      if (is_arithmetic && user->getType()->isFloatingPointTy()) sequel.steps.insert(user);
    }
  };
  SmallPtrSet<const Instruction*, 4> seen;
  for (const ArmResult& result : arms.results) {
    if (!seen.insert(&result.user()).second) return {};
    add_users(result.user());
  }
  for (std::size_t next = 0; next < sequel.steps.size() && next < longest_sequel; ++next)
    add_users(*sequel.steps[next]);
  const auto is_other_code = [&](User* user) {
    return !isa<FCmpInst>(user) && !sequel.steps.contains(cast<Instruction>(user));
  };
  for (Instruction* step : sequel.steps)
    if (any_of(step->users(), is_other_code)) sequel.finals.push_back(step);
  return sequel;
}

}  // namespace ebb::compiler
