#include "short_cuts/short_cuts.hpp"

#include "ir/passes.hpp"
#include "short_cuts/bisections.hpp"
#include "short_cuts/iterations.hpp"
#include "short_cuts/judge.hpp"
#include "short_cuts/nodes.hpp"
#include "short_cuts/rewrite.hpp"
#include "short_cuts/running_products.hpp"
#include "short_cuts/ties.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral threaded_attribute = "ebb-threaded";

constexpr StringLiteral cannot_run =
    "this exact test skips work that the derivative needs, and Ebb cannot do that work in its place; remove the test, "
    "or compare ebb::constant(x) if the number is only a switch";
constexpr StringLiteral removable_singularity =
    "the special case of this exact test has the formula's value but not its derivative; use a few terms of the "
    "Taylor series there, or compare ebb::constant(x) if the test is meant";

Value* active_operand(const ExactTest& test, const Flow& flow) {
  for (FCmpInst* comparison : test.comparisons)
    for (Value* operand : comparison->operand_values())
      if (flow.contents(*operand).find_number()) return operand;
  return nullptr;
}

/// Whether the test guards a *cache*, as in `if (x != key) { key = x; value = f(x); }`. The general arm must store the
/// tested number at the address from which the other operand was loaded. It must not read the places that it writes,
/// and must be the only code that stores active numbers there.
bool is_cache(const ExactTest& test, const Arms& arms, ArrayRef<const StoreInst*> all_stores, const Flow& flow) {
  SmallVector<StoreInst*> own;
  for (const ArmResult& result : arms.results)
    if (auto* store = dyn_cast<StoreInst>(result.general->getUser())) own.push_back(store);
  const auto keeps_key = [&](StoreInst* store) {
    const FCmpInst& comparison = *test.comparisons.front();
    return any_of(seq(2U), [&](unsigned side) {
      return store->getValueOperand() == comparison.getOperand(side) &&
             arms.addresses.lookup(comparison.getOperand(1 - side)) == arms.addresses.at(store);
    });
  };
  const auto overlap = [&](const StoreInst* a, const StoreInst* b) {
    for (const Target& first : flow.targets(*a->getPointerOperand()))
      for (const Target& second : flow.targets(*b->getPointerOperand()))
        if (first.object == second.object &&
            may_overlap(first.offsets, Access(*a).size, second.offsets, Access(*b).size))
          return true;
    return false;
  };
  // Inlining makes copies of the arm, which are recognised by their source position.
  const auto is_copy = [](const StoreInst* a, const StoreInst* b) {
    return a == b ||
           (a->getDebugLoc() && b->getDebugLoc() && a->getDebugLoc().getLine() == b->getDebugLoc().getLine() &&
            a->getDebugLoc().getScope() == b->getDebugLoc().getScope());
  };
  const auto reads_own = [&](const BasicBlock* block) {
    return any_of(*block, [&](const Instruction& load) {
      return isa<LoadInst>(load) && any_of(own, [&](const StoreInst* store) {
               return arms.addresses.lookup(&load) == arms.addresses.at(store);
             });
    });
  };
  return any_of(own, keeps_key) && none_of(arms.general_blocks, reads_own) &&
         all_of(all_stores, [&](const StoreInst* other) {
           return any_of(own, [&](const StoreInst* store) { return is_copy(store, other); }) ||
                  none_of(own, [&](const StoreInst* store) { return overlap(store, other); });
         });
}

/// Whether the short arm leaves a scope early. Clang does that by way of the scope's cleanup block, with a number that
/// says where to continue. That hides where the arms meet, until jump threading has run.
bool leaves_scope(const ExactTest& test) {
  const BasicBlock* block = isa<BranchInst>(test.choice) ? test.choice->getSuccessor(test.short_when ? 0 : 1) : nullptr;
  while (block && block->getSinglePredecessor()) block = block->getSingleSuccessor();
  return block && any_of(block->phis(), [](const PHINode& phi) { return phi.getName().starts_with("cleanup.dest"); });
}

/// Judges one exact test, and rewrites it if it drops a derivative. Returns whether it changed the function.
bool open(const ExactTest& test, ControlFlow& control, ArrayRef<WeakVH> stores, const Flow& flow) {
  Value* number = active_operand(test, flow);
  if (!number) return false;
  const std::optional<Arms> arms = find_arms(test, control, flow);
  if (!arms)
    return isa<BranchInst>(test.choice) && (finish_product(test, control) || refuse_node(test, *number, control));
  if (arms->results.empty()) return false;
  const Judge judge(test, *arms, control);
  if (judge.arms_agree(false)) {
    if (!arms->can_run && !judge.have_other_slopes()) return false;
    arms->can_run ? run_general_arm(test, *arms, false) : refuse_short_cut(test, *arms, *number, cannot_run);
    return true;
  }
  SmallVector<const StoreInst*> remaining;
  for (const WeakVH& store : stores)
    if (store) remaining.push_back(cast<StoreInst>(store));
  if (is_cache(test, *arms, remaining, flow) && judge.arms_agree(true)) {
    arms->can_run ? run_general_arm(test, *arms, true) : refuse_short_cut(test, *arms, *number, cannot_run);
    return true;
  }
  if (!judge.has_other_slope_in_limit()) return false;
  refuse_short_cut(test, *arms, *number, removable_singularity);
  return true;
}

}  // namespace

SmallVector<Function*> open_short_cuts(const Flow& flow) {
  SmallVector<WeakVH> choices;
  SmallVector<WeakVH> stores;
  for (const Function* function : flow.functions())
    for (Instruction* instruction : flow.body(*function)) {
      if (isa<StoreInst>(instruction) && flow.contents(*instruction->getOperand(0)).find_number())
        stores.emplace_back(instruction);
      if (!instruction->hasMetadata(opened_metadata) &&
          (may_tie(*instruction, flow) ||
           any_of(exact_tests_of(*instruction), [&](const ExactTest& test) { return active_operand(test, flow); })))
        choices.emplace_back(instruction);
    }
  SmallSetVector<Function*, 4> changed;
  for (const WeakVH& handle : choices)
    if (auto& choice = cast<Instruction>(*handle);
        !choice.getFunction()->hasFnAttribute(threaded_attribute) && any_of(exact_tests_of(choice), leaves_scope))
      changed.insert(choice.getFunction());
  for (Function* function : changed) {
    function->addFnAttr(threaded_attribute);
    Passes("jump-threading,instsimplify").run(*function);
  }
  if (!changed.empty()) return to_vector(changed);
  for (Function* function : flow.functions())
    for (const auto refuse : {refuse_bisections, refuse_lucky_guesses})
      if (refuse(*function, flow)) changed.insert(function);
  std::optional<ControlFlow> control;
  // A later test may lie in an arm of an earlier one, which is easier to judge once the later one is gone.
  for (const WeakVH& handle : reverse(choices)) {
    auto* choice = cast_or_null<Instruction>(handle);
    if (!choice) continue;
    Function& function = *choice->getFunction();
    if (!control || &control->function() != &function) control.emplace(function);
    const auto tests = exact_tests_of(*choice);
    const bool is_branch = isa<BranchInst>(choice);
    if (tests.empty() ? !share_tie(cast<SelectInst>(*choice), *control)
                      : none_of(tests, [&](const ExactTest& test) { return open(test, *control, stores, flow); }))
      continue;
    changed.insert(&function);
    if (is_branch) control.reset();
  }
  return to_vector(changed);
}

}  // namespace ebb::compiler
