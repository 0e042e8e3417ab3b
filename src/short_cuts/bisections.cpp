#include "short_cuts/bisections.hpp"

#include <llvm/IR/PatternMatch.h>

#include "prepare/builders.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned longest_formula = 4;

constexpr StringLiteral problem =
    "this loop narrows a number down by comparisons alone, which gives it no derivative; pass the result through "
    "ebb::root(residual, x), or through ebb::constant if it needs none";

/// One end of the interval: each iteration keeps it, or replaces it with one other number.
struct End {
  PHINode* value;
  Instruction* choice;
  Use* replacement;
  Value* condition;
};

std::optional<End> end_of(PHINode& phi, const Loop& loop, DominatorTree& dominators) {
  auto* choice = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  if (!phi.getType()->isFloatingPointTy() || !choice || !loop.contains(choice)) return std::nullopt;
  const unsigned first = isa<SelectInst>(choice) ? 1 : 0;
  if (!isa<SelectInst, PHINode>(choice) || choice->getNumOperands() != first + 2) return std::nullopt;
  const bool keeps_first = choice->getOperand(first) == &phi;
  if (!keeps_first && choice->getOperand(first + 1) != &phi) return std::nullopt;
  const auto* branch = dyn_cast<BranchInst>(dominators[choice->getParent()]->getIDom()->getBlock()->getTerminator());
  if (first == 0 && (!branch || !branch->isConditional())) return std::nullopt;
  return End{&phi, choice, &choice->getOperandUse(keeps_first ? first + 1 : first),
             first == 1 ? choice->getOperand(0) : branch->getCondition()};
}

/// Whether a value is arithmetic on the two ends and on constants alone. The ends that it uses are added to `used`.
bool mixes(const Value& value, const End& low, const End& high, SmallPtrSetImpl<const Value*>& used, unsigned depth) {
  if (&value == low.value || &value == high.value) used.insert(&value);
  if (used.contains(&value) || isa<Constant>(value)) return true;
  const auto* step = dyn_cast<Instruction>(&value);
  return step && depth > 0 && (isa<BinaryOperator>(step) || match(step, m_Intrinsic<Intrinsic::fmuladd>())) &&
         all_of(step->operand_values(),
                [&](const Value* operand) { return mixes(*operand, low, high, used, depth - 1); });
}

Value* active_number_in(Value& condition, const Flow& flow, unsigned depth) {
  if (condition.getType()->isFloatingPointTy()) return flow.contents(condition).find_number() ? &condition : nullptr;
  auto* step = dyn_cast<Instruction>(&condition);
  if (!step || depth == 0 || isa<PHINode, LoadInst>(step)) return nullptr;
  for (Value* operand : step->operand_values())
    if (Value* number = active_number_in(*operand, flow, depth - 1)) return number;
  return nullptr;
}

/// Whether a later step of Newton's method, or a later iteration, starts from the number and gives it a derivative.
bool is_polished(const Value& number, const Loop& loop, ControlFlow& control, const Flow& flow, unsigned depth) {
  return depth > 0 && any_of(number.users(), [&](const User* user) {
           const auto& step = cast<Instruction>(*user);
           if (loop.contains(&step)) return false;
           if (isa<PHINode>(step) && control.loops().isLoopHeader(step.getParent()) &&
               !control.loops().getLoopFor(step.getParent())->contains(&loop))
             return true;
           const bool is_newtons = match(&step, m_FSub(m_Specific(&number), m_FDiv(m_Value(), m_Value())));
           if (is_newtons && flow.contents(step).find_number()) return true;
           return isa<PHINode, BinaryOperator>(step) && is_polished(step, loop, control, flow, depth - 1);
         });
}

}  // namespace

bool refuse_bisections(Function& function, const Flow& flow) {
  const auto is_kept = [](const Instruction* choice) {
    return isa<SelectInst, PHINode>(choice) && choice->getType()->isFloatingPointTy() &&
           any_of(choice->operand_values(), [&](const Value* operand) {
             return isa<PHINode>(operand) && is_contained(cast<PHINode>(operand)->operand_values(), choice);
           });
  };
  if (count_if(flow.body(function), is_kept) < 2) return false;
  ControlFlow control(function);
  bool has_changed = false;
  for (const Loop* loop : control.loops().getLoopsInPreorder()) {
    SmallVector<End> ends;
    for (PHINode& phi : loop->getHeader()->phis())
      if (const auto end = loop->getLoopLatch() ? end_of(phi, *loop, control.dominators()) : std::nullopt)
        ends.push_back(*end);
    if (ends.size() != 2 || ends[0].condition != ends[1].condition) continue;
    Value* witness = active_number_in(*ends[0].condition, flow, longest_formula);
    const auto narrows = [&](const End& end) {
      SmallPtrSet<const Value*, 2> used;
      return mixes(**end.replacement, ends[0], ends[1], used, longest_formula) && used.size() == 2 &&
             !is_polished(*end.choice, *loop, control, flow, 2 * longest_formula);
    };
    if (!witness || !all_of(ends, narrows)) continue;
    for (const End& end : ends) {
      const auto* phi = dyn_cast<PHINode>(end.choice);
      IRBuilder<> builder(phi ? phi->getIncomingBlock(*end.replacement)->getTerminator() : end.choice);
      builder.SetCurrentDebugLocation(cast<Instruction>(end.condition)->getDebugLoc());
      end.replacement->set(
          checked({*end.replacement, builder.getTrue(), witness, builder.CreateGlobalString(problem)}, builder));
    }
    has_changed = true;
  }
  return has_changed;
}

}  // namespace ebb::compiler
