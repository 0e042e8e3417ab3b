#include "short_cuts/iterations.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>

#include "prepare/builders.hpp"
#include "prepare/squares.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_stopping_test = 3;

/// A larger bound is taken to be a threshold of the user's model, and not a tolerance.
constexpr double largest_tolerance = 1e-4;

constexpr StringLiteral stopping_problem =
    "this iteration stops at its first guess, which gives the result no derivative; pass the result through "
    "ebb::root(residual, x), make the loop take at least one step, or use ebb::constant if the result needs none";

void add_active_tests(Value& condition, const Flow& flow, SmallVectorImpl<FCmpInst*>& tests, unsigned depth) {
  auto* step = dyn_cast<Instruction>(&condition);
  if (!step || !step->getType()->isIntegerTy(1)) return;
  if (auto* test = dyn_cast<FCmpInst>(step)) {
    if (any_of(test->operand_values(), [&](const Value* side) { return flow.contents(*side).find_number(); }))
      tests.push_back(test);
  } else if (depth > 0 && isa<BinaryOperator, SelectInst>(step)) {
    for (Value* part : step->operand_values()) add_active_tests(*part, flow, tests, depth - 1);
  }
}

SmallVector<FCmpInst*, 1> active_tests_of(BasicBlock& block, const Flow& flow) {
  SmallVector<FCmpInst*, 1> tests;
  if (auto* branch = dyn_cast<BranchInst>(block.getTerminator()); branch && branch->isConditional())
    add_active_tests(*branch->getCondition(), flow, tests, deepest_stopping_test);
  return tests;
}

/// A test of convergence, which compares the magnitude of an active residual with a tolerance.
struct Convergence {
  FCmpInst* test;
  Value* residual;
  Value* tolerance;
};

std::optional<Convergence> convergence_at(BasicBlock& block, const Flow& flow) {
  for (FCmpInst* test : active_tests_of(block, flow))
    for (const unsigned side : {0, 1})
      if (Value* residual = test->getOperand(side);
          !test->isEquality() && is_size(*residual) && flow.contents(*residual).find_number())
        return Convergence{test, residual, test->getOperand(1 - side)};
  return std::nullopt;
}

/// Replaces a guess on the edge from `block` with one that fails if `is_first` and the residual is within a tolerance.
void check_guess(Use& guess, BasicBlock& block, const Convergence& convergence, Value* is_first) {
  IRBuilder<> builder(block.getTerminator());
  builder.SetCurrentDebugLocation(convergence.test->getDebugLoc());
  Value* bound = passive(convergence.tolerance, builder);
  Value* has_converged =
      builder.CreateAnd(builder.CreateFCmpOLE(passive(convergence.residual, builder), bound),
                        builder.CreateFCmpOLE(bound, ConstantFP::get(bound->getType(), largest_tolerance)));
  guess.set(checked({guess, builder.CreateAnd(is_first, has_converged), convergence.residual,
                     builder.CreateGlobalString(stopping_problem)},
                    builder));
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
        check_guess(incoming, *from, *convergence, ConstantInt::getTrue(guard->getContext()));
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
    if (const auto* phi = dyn_cast<PHINode>(step)) return phi->getIncomingValueForBlock(&from);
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

/// Handles a loop that was not rotated, where the variable itself leaves the loop in the first iteration.
bool check_within(PHINode& variable, const Loop& loop, const Flow& flow) {
  bool has_changed = false;
  for (Use* use : to_vector(make_pointer_range(variable.uses()))) {
    auto* result = dyn_cast<PHINode>(use->getUser());
    BasicBlock* from = result ? result->getIncomingBlock(*use) : nullptr;
    if (!from || !loop.contains(from) || !leaves(loop, *from, *result->getParent())) continue;
    const bool passes_on = from->getSingleSuccessor() && from->getSinglePredecessor();
    const auto convergence = convergence_at(passes_on ? *from->getSinglePredecessor() : *from, flow);
    if (!convergence) continue;
    IRBuilder<> builder(&variable);
    PHINode* is_first = builder.CreatePHI(builder.getInt1Ty(), 2, "is_first");
    is_first->addIncoming(builder.getTrue(), loop.getLoopPreheader());
    is_first->addIncoming(builder.getFalse(), loop.getLoopLatch());
    check_guess(*use, *from, *convergence, is_first);
    has_changed = true;
  }
  return has_changed;
}

/// Whether a test of an active number can end the loop. An exit that only throws does not count.
bool stops_on_number(const Loop& loop, ControlFlow& control, const Flow& flow) {
  return any_of(loop.blocks(), [&](BasicBlock* block) {
    return !active_tests_of(*block, flow).empty() && any_of(successors(block), [&](const BasicBlock* next) {
      const BasicBlock* after =
          loop.contains(next) && next->getSinglePredecessor() ? next->getSingleSuccessor() : nullptr;
      return control.returns(next) && (after ? leaves(loop, *next, *after) : leaves(loop, *block, *next));
    });
  });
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
    if (!loop->getLoopPreheader() || !loop->getLoopLatch() || !stops_on_number(*loop, control, flow)) continue;
    for (PHINode* variable : to_vector(make_pointer_range(loop->getHeader()->phis())))
      if (variable->getType()->isFloatingPointTy() && flow.contents(*variable).find_number() &&
          !flow.contents(*variable->getIncomingValueForBlock(loop->getLoopPreheader())).find_number()) {
        has_changed |= check_before(*variable, *loop, flow);
        has_changed |= check_within(*variable, *loop, flow);
      }
  }
  return has_changed;
}

void explain_iterations(const Flow& flow, Remarks& remarks) {
  for (Function* function : flow.functions()) {
    if (!has_active_test(*function, flow)) continue;
    ControlFlow control(*function);
    for (const Loop* loop : control.loops().getLoopsInPreorder())
      if (stops_on_number(*loop, control, flow))
        remarks.add(*loop,
                    "the loop stops on a test of an active number, so the derivative is that of the steps taken; if it "
                    "solves an equation, pass its result through ebb::root, ebb::fixed_point or ebb::linear_solve");
  }
}

}  // namespace ebb::compiler
