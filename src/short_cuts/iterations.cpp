#include "short_cuts/iterations.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/PatternMatch.h>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"
#include "prepare/squares.hpp"
#include "short_cuts/expansion.hpp"
#include "short_cuts/solutions.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_stopping_test = 4;
constexpr unsigned farthest_guard = 32;

/// A larger bound is taken to be a threshold of the user's model, and not a tolerance.
constexpr double largest_tolerance = 1e-4;

constexpr StringLiteral stopping_problem =
    "this iteration stops at its first guess, which gives the result no derivative; pass the result through "
    "ebb::root(residual, x), make the loop take at least one step, or use ebb::constant if the result needs none";
constexpr StringLiteral one_step_problem =
    "this iteration starts at its solution and stops before its derivative has converged; pass the result through "
    "ebb::root, ebb::fixed_point or ebb::linear_solve, or use ebb::constant if the result needs no derivative";

/// A `break` out of a scope makes the condition a comparison of integers, which the test selects.
void add_active_tests(Value& condition, const Flow& flow, SmallVectorImpl<FCmpInst*>& tests, unsigned depth) {
  auto* step = dyn_cast<Instruction>(&condition);
  if (!step) return;
  if (auto* test = dyn_cast<FCmpInst>(step)) {
    if (any_of(test->operand_values(), [&](const Value* side) { return flow.contents(*side).find_number(); }))
      tests.push_back(test);
  } else if (depth > 0 &&
             (isa<ICmpInst, SelectInst>(step) || (isa<BinaryOperator>(step) && step->getType()->isIntegerTy(1)))) {
    for (Value* part : step->operand_values()) add_active_tests(*part, flow, tests, depth - 1);
  }
}

SmallVector<FCmpInst*, 1> active_tests_of(BasicBlock& block, const Flow& flow) {
  SmallVector<FCmpInst*, 1> tests;
  if (auto* branch = dyn_cast<BranchInst>(block.getTerminator()); branch && branch->isConditional())
    add_active_tests(*branch->getCondition(), flow, tests, deepest_stopping_test);
  return tests;
}

/// Returns the last step of a measure that a loop gathers from an array, and that the value has under a root or over a
/// scale. Returns null for any other value.
const Instruction* gathered_measure(const Value& value) {
  const auto* step = dyn_cast<Instruction>(&value);
  if (step && (is_size(*step) || step->getOpcode() == Instruction::FDiv)) return gathered_measure(*step->getOperand(0));
  const bool is_gathered = step && (isa<PHINode>(step) || any_of(step->operand_values(), IsaPred<PHINode>));
  return is_gathered && degree_of_measure(*step) != 0 ? step : nullptr;
}

bool is_norm(const Value& value) { return gathered_measure(value) != nullptr; }

/// A test of convergence, which compares the magnitude of an active residual with a tolerance.
struct Convergence {
  FCmpInst* test;
  Value* residual;
  Value* tolerance;
};

std::optional<Convergence> convergence_at(BasicBlock& block, const Flow& flow,
                                          function_ref<bool(const Value&)> is_magnitude = is_size) {
  for (FCmpInst* test : active_tests_of(block, flow))
    for (const unsigned side : {0, 1})
      if (Value* residual = test->getOperand(side); is_magnitude(*residual) && flow.contents(*residual).find_number() &&
                                                    (!test->isEquality() || is_norm(*residual)))
        return Convergence{test, residual, test->getOperand(1 - side)};
  return std::nullopt;
}

/// Emits the test of whether the residual is within a tolerance, and gives the builder the line of the user's test.
Value* has_converged(const Convergence& convergence, IRBuilderBase& builder) {
  builder.SetCurrentDebugLocation(convergence.test->getDebugLoc());
  Value* bound = passive(convergence.tolerance, builder);
  Value* is_within = builder.CreateFCmpOLE(passive(convergence.residual, builder), bound);
  return builder.CreateAnd(is_within,
                           builder.CreateFCmpOLE(bound, ConstantFP::get(bound->getType(), largest_tolerance)));
}

Value* is_first_iteration(const Loop& loop) {
  IRBuilder<> builder(loop.getHeader(), loop.getHeader()->begin());
  PHINode* is_first = builder.CreatePHI(builder.getInt1Ty(), 2, "is_first");
  is_first->addIncoming(builder.getTrue(), loop.getLoopPreheader());
  is_first->addIncoming(builder.getFalse(), loop.getLoopLatch());
  return is_first;
}

/// Replaces a guess, before `place`, with one that fails if `is_first` and the residual is within a tolerance.
void check_guess(Use& guess, Instruction& place, const Convergence& convergence, Value* is_first) {
  IRBuilder<> builder(&place);
  Value* fails = builder.CreateAnd(is_first, has_converged(convergence, builder));
  guess.set(checked({guess, fails, convergence.residual, builder.CreateGlobalString(stopping_problem)}, builder));
}

/// Whether a value is the one that the loop gives for a variable, through the phis of its exits.
bool is_result_for(const Value& value, const PHINode& variable, const Loop& loop, unsigned depth) {
  if (&value == &variable || &value == variable.getIncomingValueForBlock(loop.getLoopLatch())) return true;
  const auto* phi = dyn_cast<PHINode>(&value);
  return phi && depth > 0 && !loop.contains(phi) && any_of(phi->operand_values(), [&](const Value* part) {
           return is_result_for(*part, variable, loop, depth - 1);
         });
}

/// Handles a loop whose first test LLVM's loop rotation has copied in front of it. A guess that passes that test
/// bypasses the loop, and reaches a phi after it.
bool check_before(PHINode& variable, const Loop& loop, const Flow& flow) {
  const Value* guess = variable.getIncomingValueForBlock(loop.getLoopPreheader());
  BasicBlock* guard = loop.getLoopPreheader()->getSinglePredecessor();
  const auto convergence = guard ? convergence_at(*guard, flow) : std::nullopt;
  bool has_changed = false;
  for (BasicBlock* next : convergence ? to_vector(successors(guard)) : SmallVector<BasicBlock*>()) {
    BasicBlock* from = next->getSinglePredecessor() ? next : guard;
    BasicBlock* join = from == guard ? next : next->getSingleSuccessor();
    if (!join || next == loop.getLoopPreheader()) continue;
    for (PHINode& result : join->phis())
      if (Use& incoming = result.getOperandUse(result.getBasicBlockIndex(from));
          incoming == guess && is_result_for(result, variable, loop, deepest_stopping_test)) {
        check_guess(incoming, *from->getTerminator(), *convergence, ConstantInt::getTrue(guard->getContext()));
        has_changed = true;
      }
  }
  return has_changed;
}

/// Whether the edge from `from` to `to` leaves the loop, at once or by way of `to`. Clang compiles a `break` out of a
/// scope as a jump to the scope's cleanup block, with a number that says where to continue.
bool leaves(const Loop& loop, const BasicBlock& from, const BasicBlock& to) {
  if (!loop.contains(&to)) return true;
  // Substituting the edge's number into the cleanup block's branch shows where the edge leads.
  const auto on_edge = [&](const auto& self, Value* value, unsigned depth) -> Value* {
    auto* step = dyn_cast<Instruction>(value);
    if (!step || step->getParent() != &to || depth == 0) return value;
    if (const auto* phi = dyn_cast<PHINode>(step)) {
      // Where two ways share an edge, a select gives the number. Zero stands for the way that stays in the loop.
      Value* number = phi->getIncomingValueForBlock(&from);
      const auto* choice = dyn_cast<SelectInst>(number);
      return choice ? choice->getOperand(match(choice->getOperand(1), m_Zero()) ? 2 : 1) : number;
    }
    const auto operands = map_to_vector(step->operand_values(), [&](Value* any) { return self(self, any, depth - 1); });
    Value* simpler = simplifyInstructionWithOperands(step, operands, SimplifyQuery(to.getDataLayout()));
    return simpler ? simpler : value;
  };
  const Instruction& end = *to.getTerminator();
  const auto* way = end.getNumSuccessors() > 1
                        ? dyn_cast<ConstantInt>(on_edge(on_edge, end.getOperand(0), deepest_stopping_test))
                        : nullptr;
  if (const auto* choice = dyn_cast<SwitchInst>(&end); choice && way)
    return !loop.contains(choice->findCaseValue(way)->getCaseSuccessor());
  return way && isa<BranchInst>(end) && !loop.contains(end.getSuccessor(way->isZero() ? 1 : 0));
}

/// Whether the loop computes the variable's next value before it ends in `block`. Later code may then use the old value
/// beside the new one.
bool takes_step(const PHINode& variable, const Loop& loop, const BasicBlock& block, ControlFlow& control) {
  return control.dominators().dominates(variable.getIncomingValueForBlock(loop.getLoopLatch()), block.getTerminator());
}

/// Handles a loop that was not rotated, where the variable itself leaves the loop in the first iteration.
bool check_within(PHINode& variable, const Loop& loop, ControlFlow& control, const Flow& flow) {
  bool has_changed = false;
  for (Use* use : to_vector(make_pointer_range(variable.uses()))) {
    auto* user = cast<Instruction>(use->getUser());
    auto* result = dyn_cast<PHINode>(user);
    Instruction* place = result ? result->getIncomingBlock(*use)->getTerminator() : user;
    BasicBlock* from = place->getParent();
    if (!identity_kind(*user).empty() ||
        (loop.contains(from) && !(result && leaves(loop, *from, *result->getParent()))))
      continue;
    while (!loop.contains(from)) from = control.dominators()[from]->getIDom()->getBlock();
    const bool passes_on = from->getSingleSuccessor() && from->getSinglePredecessor();
    const auto convergence = convergence_at(passes_on ? *from->getSinglePredecessor() : *from, flow);
    if (!convergence || (!loop.contains(place) && takes_step(variable, loop, *from, control))) continue;
    check_guess(*use, *place, *convergence, is_first_iteration(loop));
    has_changed = true;
  }
  return has_changed;
}

/// Returns the blocks in which a test of an active number can end the loop. An exit that only throws does not count.
SmallVector<BasicBlock*> stops_of(const Loop& loop, ControlFlow& control, const Flow& flow) {
  return to_vector_of<BasicBlock*>(make_filter_range(loop.blocks(), [&](BasicBlock* block) {
    return !active_tests_of(*block, flow).empty() && any_of(successors(block), [&](const BasicBlock* next) {
      const BasicBlock* after =
          loop.contains(next) && next->getSinglePredecessor() ? next->getSingleSuccessor() : nullptr;
      return control.returns(next) && (after ? leaves(loop, *next, *after) : leaves(loop, *block, *next));
    });
  }));
}

void fail_if(Value* fails, const Convergence& convergence, IRBuilderBase& builder) {
  Value* problem = builder.CreateGlobalString(one_step_problem);
  checked({problem, builder.CreateAnd(fails, has_converged(convergence, builder)), convergence.residual, problem},
          builder);
}

/// Handles the nearest tests of a norm that can pass a loop by.
bool check_bypasses(const Loop& loop, ControlFlow& control, const Flow& flow) {
  bool has_changed = false;
  unsigned count = 0;
  for (const auto* node = control.dominators()[loop.getLoopPreheader()]; node && ++count < farthest_guard;
       node = node->getIDom()) {
    BasicBlock* block = node->getBlock();
    const std::optional<Convergence> convergence = convergence_at(*block, flow, is_norm);
    if (!convergence || control.loops().getLoopFor(block) != loop.getParentLoop()) continue;
    auto& branch = cast<BranchInst>(*block->getTerminator());
    for (const unsigned side : {0, 1}) {
      if (branch.hasMetadata(opened_metadata) || !control.returns(branch.getSuccessor(side)) ||
          !control.dominators().dominates(BasicBlockEdge(block, branch.getSuccessor(1 - side)), loop.getHeader()))
        continue;
      IRBuilder<> builder(&branch);
      fail_if(side == 0 ? branch.getCondition() : builder.CreateNot(branch.getCondition()), *convergence, builder);
      opened(&branch);
      has_changed = true;
    }
  }
  return has_changed;
}

bool is_gathered_in(const Value& measure, const Loop& loop, unsigned depth) {
  const auto* step = dyn_cast<Instruction>(&measure);
  return step && (loop.contains(step) ||
                  (isa<PHINode>(step) && depth > 0 && any_of(step->operand_values(), [&](const Value* part) {
                     return is_gathered_in(*part, loop, depth - 1);
                   })));
}

/// Handles a loop that solves for an array, and stops on the norm of its first guess's residual. That is so of a test
/// before the loop, and of a norm that the first iteration takes no later than it updates the array.
bool check_array_guess(const Loop& loop, ArrayRef<BasicBlock*> stops, ControlFlow& control, const Flow& flow) {
  if (none_of(stops, [&](BasicBlock* stop) { return convergence_at(*stop, flow, is_norm); })) return false;
  const auto stores = stores_to_solutions(loop, control, flow);
  if (stores.empty()) return false;
  bool has_changed = check_bypasses(loop, control, flow);
  for (BasicBlock* stop : stops) {
    const std::optional<Convergence> convergence = convergence_at(*stop, flow, is_norm);
    const auto follows_norm = [&](const StoreInst* store) {
      const Instruction& norm = *gathered_measure(*convergence->residual);
      const Loop* sweep = control.loops().getLoopFor(store->getParent());
      return control.precedes(norm, *store) || (sweep != &loop && is_gathered_in(norm, *sweep, deepest_stopping_test));
    };
    if (!convergence || stop->getTerminator()->hasMetadata(opened_metadata) || none_of(stores, follows_norm)) continue;
    const auto follows_test = [&](const StoreInst* store) { return control.precedes(*convergence->test, *store); };
    if (!all_of(stores, follows_test) && may_take_newtons_step(loop, flow)) continue;
    for (const auto& [last, exit] : control.exits(loop))
      if (control.dominators().dominates(stop, last)) {
        IRBuilder<> builder(exit, exit->getFirstInsertionPt());
        fail_if(is_first_iteration(loop), *convergence, builder);
      }
    opened(stop->getTerminator());
    has_changed = true;
  }
  return has_changed;
}

/// Handles a loop that takes one step from its solution, x' = g(x), and stops because x' is close to x. The derivative
/// of x' then lacks the share g'(x) of the solution's. That share is zero under Newton's method. It is one for a sum or
/// a product, which is no solution.
bool check_one_step(PHINode& variable, const Loop& loop, BasicBlock& stop, ControlFlow& control, const Flow& flow) {
  const std::optional<Convergence> convergence = convergence_at(stop, flow);
  Value* next = variable.getIncomingValueForBlock(loop.getLoopLatch());
  if (!convergence || stop.getTerminator()->hasMetadata(opened_metadata) ||
      !match(convergence->residual, m_FAbs(m_CombineOr(m_FSub(m_Specific(next), m_Specific(&variable)),
                                                       m_FSub(m_Specific(&variable), m_Specific(next))))))
    return false;
  const auto results = filter_to_vector(make_pointer_range(next->uses()), [&](const Use* use) {
    return use->getUser() != &variable && control.dominators().dominates(convergence->test, *use);
  });
  TestedPoint point;
  point.equalities.push_back({&variable, &variable});
  const Arms none;
  Samples samples(point, none, control);
  IRBuilder<> builder(convergence->test);
  const auto as_it_is = [](Value* value) { return value; };
  const auto line = Expansion(point, 0, none, samples, {builder, variable.getType()}, as_it_is).line_of(*next);
  opened(stop.getTerminator());
  if (!line) return true;
  const auto differs_from = [&](double share) {
    Type* type = line->slope->getType();
    Value* gap =
        builder.CreateUnaryIntrinsic(Intrinsic::fabs, builder.CreateFSub(line->slope, ConstantFP::get(type, share)));
    return builder.CreateFCmpOGT(gap, ConstantFP::get(type, largest_tolerance));
  };
  Value* fails = builder.CreateAnd(
      {is_first_iteration(loop), has_converged(*convergence, builder), differs_from(0), differs_from(1)});
  Value* result = checked({next, fails, next, builder.CreateGlobalString(one_step_problem)}, builder);
  for (Use* use : results) use->set(result);
  return true;
}

bool has_active_test(const Function& function, const Flow& flow) {
  return any_of(flow.body(function), [&](Instruction* end) {
    return isa<BranchInst>(end) && !active_tests_of(*end->getParent(), flow).empty();
  });
}

}  // namespace

bool refuse_lucky_guesses(Function& function, const Flow& flow) {
  if (!has_active_test(function, flow)) return false;
  ControlFlow control(function);
  bool has_changed = false;
  for (const Loop* loop : control.loops().getLoopsInPreorder()) {
    const auto stops = stops_of(*loop, control, flow);
    if (!loop->getLoopPreheader() || !loop->getLoopLatch() || stops.empty()) continue;
    has_changed |= check_array_guess(*loop, stops, control, flow);
    for (PHINode* variable : to_vector(make_pointer_range(loop->getHeader()->phis())))
      if (variable->getType()->isFloatingPointTy() && flow.contents(*variable).find_number() &&
          !flow.contents(*variable->getIncomingValueForBlock(loop->getLoopPreheader())).find_number()) {
        has_changed |= check_before(*variable, *loop, flow);
        has_changed |= check_within(*variable, *loop, control, flow);
        for (BasicBlock* stop : stops) has_changed |= check_one_step(*variable, *loop, *stop, control, flow);
      }
  }
  return has_changed;
}

void explain_iterations(const Flow& flow, Remarks& remarks) {
  for (Function* function : flow.functions()) {
    if (!has_active_test(*function, flow)) continue;
    ControlFlow control(*function);
    for (const Loop* loop : control.loops().getLoopsInPreorder())
      if (!stops_of(*loop, control, flow).empty())
        remarks.add(*loop,
                    "the loop stops on a test of an active number, so the derivative is that of the steps taken; if it "
                    "solves an equation, pass its result through ebb::root, ebb::fixed_point or ebb::linear_solve");
  }
}

}  // namespace ebb::compiler
