#include "short_cuts/running_products.hpp"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "short_cuts/rewrite.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

struct Product {
  PHINode* before;
  Instruction* after;
};

std::optional<Product> product_tested_by(const FCmpInst& comparison, const Loop& loop) {
  for (PHINode& before : loop.getHeader()->phis()) {
    Value* after = before.getIncomingValueForBlock(loop.getLoopLatch());
    if (match(after, m_c_FMul(m_Specific(&before), m_Value())) && match(comparison.getOperand(1), m_AnyZeroFP()) &&
        is_contained({after, static_cast<Value*>(&before)}, comparison.getOperand(0)))
      return Product{&before, cast<Instruction>(after)};
  }
  return std::nullopt;
}

/// Returns the first block after an exit that does more than pass values on, and the block before that one.
std::pair<BasicBlock*, BasicBlock*> destination(BasicBlock* from, BasicBlock* block) {
  while (block->getSinglePredecessor() && block->getSingleSuccessor() && isa<BranchInst>(block->getFirstNonPHIIt()))
    from = std::exchange(block, block->getSingleSuccessor());
  return {block, from};
}

/// Whether all exits lead to the same code, and hand it the same values once the product is zero.
bool exits_agree(const Loop& loop, const Product& product, ControlFlow& control) {
  const auto canonical = [&](Value* value) -> Value* {
    while (isa<PHINode>(value) && cast<PHINode>(value)->getNumIncomingValues() == 1)
      value = cast<PHINode>(value)->getIncomingValue(0);
    return value == product.before || match(value, m_AnyZeroFP()) ? product.after : value;
  };
  const auto exits = control.exits(loop);
  const auto [join, first] = destination(exits.front().first, exits.front().second);
  return all_of(exits, [&](const Loop::Edge& exit) {
    const auto [block, from] = destination(exit.first, exit.second);
    return block == join && all_of(join->phis(), [&](const PHINode& phi) {
             return canonical(phi.getIncomingValueForBlock(from)) == canonical(phi.getIncomingValueForBlock(first));
           });
  });
}

}  // namespace

bool finish_product(const ExactTest& test, ControlFlow& control) {
  const Loop* loop = control.loops().getLoopFor(test.choice->getParent());
  if (!loop || !loop->isInnermost() || !loop->getLoopLatch() || test.comparisons.size() != 1 || !test.bands.empty() ||
      loop->contains(test.choice->getSuccessor(test.short_when ? 0 : 1)))
    return false;
  const auto product = product_tested_by(*test.comparisons.front(), *loop);
  const auto exits = control.exits(*loop);
  if (!product || exits.size() < (test.decider == test.condition() ? 2 : 1)) return false;
  const auto stays_inside = [&](const Instruction& step) {
    return !step.mayHaveSideEffects() &&
           (&step == product->before || &step == product->after ||
            all_of(step.users(), [&](const User* user) { return loop->contains(cast<Instruction>(user)); }));
  };
  const auto is_only_tested = [&](const User* user) {
    return user == product->before || user == product->after || user == test.comparisons.front() ||
           !loop->contains(cast<Instruction>(user));
  };
  if (!all_of(loop->blocks(), [&](const BasicBlock* block) { return all_of(*block, stays_inside); }) ||
      !all_of(product->before->users(), is_only_tested) || !all_of(product->after->users(), is_only_tested) ||
      !exits_agree(*loop, *product, control))
    return false;

  IRBuilder<> builder(test.choice);
  cast<BranchInst>(test.choice)->setCondition(test.condition_if_unequal(builder));
  ConstantFoldTerminator(test.choice->getParent());
  // A later factor may be infinite, so the value is pinned to zero.
  const auto uses = to_vector(make_pointer_range(product->after->uses()));
  builder.SetInsertPoint(product->after->getNextNode());
  Value* is_zero = builder.CreateFCmpOEQ(product->before, ConstantFP::get(product->before->getType(), 0));
  Value* kept = pinned(is_zero, product->before, product->after, builder);
  for (Use* use : uses) use->set(kept);
  return true;
}

}  // namespace ebb::compiler
