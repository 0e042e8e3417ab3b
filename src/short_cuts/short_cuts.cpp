#include "short_cuts/short_cuts.hpp"

#include "ir/passes.hpp"
#include "prepare/squares.hpp"
#include "short_cuts/bisections.hpp"
#include "short_cuts/directions.hpp"
#include "short_cuts/displacements.hpp"
#include "short_cuts/iterations.hpp"
#include "short_cuts/judge.hpp"
#include "short_cuts/nodes.hpp"
#include "short_cuts/probes.hpp"
#include "short_cuts/rewrite.hpp"
#include "short_cuts/running_products.hpp"
#include "short_cuts/slopes.hpp"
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
                  none_of(own, [&](const StoreInst* store) { return may_share_bytes(*store, *other, flow); });
         });
}

/// Whether the short arm leaves a scope early. Clang does that by way of the scope's cleanup block, with a number that
/// says where to continue. That hides where the arms meet, until jump threading has run.
bool leaves_scope(const ExactTest& test) {
  const BasicBlock* block = isa<BranchInst>(test.choice) ? test.choice->getSuccessor(test.short_when ? 0 : 1) : nullptr;
  while (block && block->getSinglePredecessor()) block = block->getSingleSuccessor();
  return block && any_of(block->phis(), [](const PHINode& phi) { return phi.getName().starts_with("cleanup.dest"); });
}

/// Brings the arms of the tests to a form in which they can be compared. Returns the functions that it changed.
SmallSetVector<Function*, 4> clarify_arms(ArrayRef<WeakVH> choices) {
  SmallSetVector<Function*, 4> changed;
  SmallSetVector<Function*, 4> to_thread;
  std::optional<ControlFlow> control;
  for (const WeakVH& handle : choices) {
    auto& choice = cast<Instruction>(*handle);
    Function* function = choice.getFunction();
    for (const ExactTest& test : exact_tests_of(choice)) {
      if (!control || &control->function() != function) control.emplace(*function);
      if (separate_lanes(test, *control)) changed.insert(function);
      // A distance whose bound only the run time knows is most likely a cut-off, whose loop is best left as it is.
      const bool is_cut_off = !test.is_narrow() && any_of(test.bands, [](const Band& band) {
        return is_root(*band.tested) || degree_of_measure(*band.tested) == 2;
      });
      if (!is_cut_off && leaves_scope(test) && !function->hasFnAttribute(threaded_attribute))
        to_thread.insert(function);
    }
  }
  for (Function* function : to_thread) {
    function->addFnAttr(threaded_attribute);
    Passes("jump-threading,instsimplify").run(*function);
    changed.insert(function);
  }
  return changed;
}

class Opener {
 public:
  Opener(const ExactTest& test, Value& number, ControlFlow& control, const Flow& flow)
      : test_(test), number_(number), control_(control), flow_(flow), point_(test, control.dominators()) {}

  /// Judges the test, and rewrites it if it drops a derivative. Returns whether it changed the function.
  bool run(ArrayRef<WeakVH> stores) {
    if (point_.equalities.empty()) return false;
    const std::optional<Arms> arms = find_arms(test_, control_, flow_);
    if (!arms) return open_exit() || open_rotation() || probe();
    if (arms->results.empty()) return false;
    const Judge judge(point_, *arms, control_);
    if (test_.is_narrow() && judge.arms_agree(false)) return open_agreeing(*arms, judge);
    if (is_tie()) return !judge.arms_converge() && probe();
    // Without the parts of a length, the arms cannot be compared at its zero.
    return open_cache(*arms, judge, stores) || open_singular(*arms, judge) ||
           (!judge.arms_converge() && ((point_.measures.empty() && open_rotation()) || probe()));
  }

 private:
  /// The user did not single out a tie, so its derivative is never an error.
  [[nodiscard]] bool is_tie() const { return test_.comparisons.front()->hasMetadata(tie_metadata); }

  bool open_exit() {
    return isa<BranchInst>(test_.choice) && test_.is_narrow() && !is_tie() &&
           (finish_product(test_, control_) || refuse_node(test_, point_, number_, control_));
  }

  bool open_rotation() { return !is_tie() && refuse_rotation(test_, point_, number_, control_, flow_); }
  bool probe() { return add_probe(test_, point_, number_, control_, flow_); }

  bool open_agreeing(const Arms& arms, const Judge& judge) {
    if (arms.can_run && arms.is_plain) {
      run_general_arm(test_, arms, false);
      return true;
    }
    if (!judge.have_other_slopes()) return false;
    if (is_tie()) return probe();
    restore({test_, point_, arms, number_, cannot_run}, to_vector(seq(arms.results.size())));
    return true;
  }

  bool open_cache(const Arms& arms, const Judge& judge, ArrayRef<WeakVH> stores) {
    if (!test_.bands.empty()) return false;
    SmallVector<const StoreInst*> remaining;
    for (const WeakVH& store : stores)
      if (store) remaining.push_back(cast<StoreInst>(store));
    if (!is_cache(test_, arms, remaining, flow_) || !judge.arms_agree(true)) return false;
    arms.can_run&& arms.is_plain ? run_general_arm(test_, arms, true)
                                 : refuse_short_cut({test_, point_, arms, number_, cannot_run});
    return true;
  }

  bool open_singular(const Arms& arms, const Judge& judge) {
    const ShortCut cut{test_, point_, arms, number_, removable_singularity};
    // A short cut with the right slope may lack the curvature. A second derivative judges that in its own code, but its
    // pattern comes from this code.
    const bool is_pattern = flow_.request().carried == Carried::pattern && arms.can_read;
    if (const auto [positions, loses_slope] = judge.removable(); loses_slope || (is_pattern && !positions.empty())) {
      restore(cut, positions);
      return true;
    }
    // The direction of a vector has no limit at zero, but its product with the vector's length has.
    const Sequel sequel = point_.measures.empty() ? Sequel() : find_sequel(test_, arms, control_, flow_);
    const auto [positions, loses_slope] = sequel.finals.empty() ? Judge::Removable() : judge.removable(&sequel);
    if (loses_slope) restore_slopes(cut, sequel, positions, control_);
    return loses_slope;
  }

  void restore(const ShortCut& cut, ArrayRef<std::size_t> positions) {
    cut.arms.can_read ? restore_slopes(cut, positions, control_, flow_) : refuse_short_cut(cut);
  }

  const ExactTest& test_;
  Value& number_;
  ControlFlow& control_;
  const Flow& flow_;
  TestedPoint point_;
};

bool open(const ExactTest& test, ControlFlow& control, ArrayRef<WeakVH> stores, const Flow& flow) {
  Value* number = active_operand(test, flow);
  return number && Opener(test, *number, control, flow).run(stores);
}

}  // namespace

SmallVector<Function*> open_short_cuts(const Flow& flow) {
  // Numbers that lose their derivatives must do so before any test of them is judged.
  SmallVector<Function*> displaced;
  for (Function* function : flow.functions())
    if (displace_loads(*function, flow)) displaced.push_back(function);
  if (!displaced.empty()) return displaced;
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
  for (Function* function : flow.functions())
    for (const auto refuse : {refuse_bisections, refuse_lucky_guesses})
      if (refuse(*function, flow)) changed.insert(function);
  if (changed.empty()) changed = clarify_arms(choices);
  if (!changed.empty()) return to_vector(changed);
  std::optional<ControlFlow> control;
  // A later test may lie in an arm of an earlier one, which is easier to judge once the later one is gone.
  for (const WeakVH& handle : reverse(choices)) {
    auto* choice = cast_or_null<Instruction>(handle);
    if (!choice) continue;
    Function& function = *choice->getFunction();
    if (!control || &control->function() != &function) control.emplace(function);
    // An earlier rewrite may have dealt with all the selects of one condition.
    if (choice->hasMetadata(opened_metadata)) continue;
    const std::size_t blocks = function.size();
    const bool is_branch = isa<BranchInst>(choice);
    if (none_of(exact_tests_of(*choice), [&](const ExactTest& test) { return open(test, *control, stores, flow); }) &&
        !(may_tie(*choice, flow) && share_tie(cast<SelectInst>(*choice), *control)))
      continue;
    changed.insert(&function);
    if (is_branch || function.size() != blocks) control.reset();
  }
  return to_vector(changed);
}

}  // namespace ebb::compiler
