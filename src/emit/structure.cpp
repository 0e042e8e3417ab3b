#include "emit/structure.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <map>

#include "emit/blocks.hpp"
#include "emit/counters.hpp"
#include "emit/instructions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Blocks = SmallVector<BasicBlock*, 2>;

bool leaves(const Block& block) { return !block.empty() && block.back().kind == Statement::Kind::leaves; }

/// A loop that can be written as `for (counter = start; counter predicate bound; counter = next)`.
struct Counted {
  const PHINode* counter;
  const Value* start;
  CmpInst::Predicate predicate;
  const Value* bound;
};

class Structurer {
 public:
  Structurer(Function& function, Locals& locals)
      : flow_(function), loops_(flow_.loops()), dominators_(flow_.dominators()), locals_(locals), writer_(locals) {
    for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
      Block& own = statements_[block];
      for (const Instruction& instruction : *block) writer_.add(instruction, own);
      if (!block->isEntryBlock()) place(*block);
    }
  }

  Block run(BasicBlock& entry) {
    Block body = sequence({&entry}, {});
    if (!body.empty() && body.back().text == "return") body.pop_back();
    return body;
  }

 private:
  /// Says where control goes from the end of a statement, after a `continue`, and after a `break`.
  struct Context {
    const BasicBlock* next = nullptr;
    const Loop* loop = nullptr;
    const BasicBlock* after_loop = nullptr;
  };

  /// Returns the exit at which the text continues after the loop: the latch's exit, or else the one that comes last.
  BasicBlock* main_exit(const Loop& loop) {
    for (BasicBlock* next : successors(loop.getLoopLatch()))
      if (!loop.contains(next)) return next;
    const auto exits = flow_.exits(loop);
    const auto* last = max_element(
        exits, [&](const auto& a, const auto& b) { return flow_.position(a.second) < flow_.position(b.second); });
    return exits.empty() ? nullptr : last->second;
  }

  /// Returns whether an exit block can be written inside its loop. That is so if its code only returns or throws, or is
  /// a single block that jumps forward.
  bool fits_inside(BasicBlock& exit) {
    SmallVector<BasicBlock*> all;
    dominators_.getDescendants(&exit, all);
    const auto goes_to = [&](auto is_bad) {
      return any_of(all, [&](BasicBlock* block) { return any_of(successors(block), is_bad); });
    };
    if (all.size() == 1) return !goes_to([&](const BasicBlock* next) { return dominators_.dominates(next, &exit); });
    return !goes_to([&](const BasicBlock* next) { return !dominators_.dominates(&exit, next); });
  }

  void place(BasicBlock& block) {
    BasicBlock* dominator = dominators_.getNode(&block)->getIDom()->getBlock();
    const bool has_one_way_in = count_if(predecessors(&block), [&](const BasicBlock* from) {
                                  return !dominators_.dominates(&block, from);
                                }) == 1;
    const Loop* left = nullptr;
    for (const Loop* loop = loops_.getLoopFor(dominator); loop && !loop->contains(&block); loop = loop->getParentLoop())
      left = loop;
    const bool is_main = left && main_exit(*left) == &block;
    if (has_one_way_in && (!left || (!is_main && fits_inside(block)))) {
      inside_.insert(&block);
    } else if (!left) {
      after_block_[dominator].push_back(&block);
    } else {
      Blocks& after = after_loop_[left];
      after.insert(is_main && has_one_way_in ? after.begin() : after.end(), &block);
    }
  }

  /// Follows empty blocks, and returns the first block that does anything.
  const BasicBlock* skip_empty(const BasicBlock* block) {
    while (block && statements_[block].empty() && block->getSingleSuccessor() && !loops_.isLoopHeader(block) &&
           writer_.copies(*block, *block->getSingleSuccessor()).empty())
      block = block->getSingleSuccessor();
    return block;
  }

  std::string label_of(const BasicBlock* block) {
    return "skip_" + std::to_string(labels_.try_emplace(block, labels_.size() + 1).first->second);
  }

  Block sequence(ArrayRef<BasicBlock*> blocks, Context context) {
    Block all;
    for (const auto [index, block] : enumerate(blocks)) {
      Context own = context;
      if (index + 1 < blocks.size()) own.next = blocks[index + 1];
      if (labels_.contains(block)) all.push_back({Statement::Kind::label, label_of(block)});
      append(all, loops_.isLoopHeader(block) ? loop(*loops_.getLoopFor(block), own) : straight(*block, own));
    }
    return all;
  }

  Block straight(BasicBlock& block, Context context) {
    const Blocks after = after_block_.lookup(&block);
    Context own = context;
    if (!after.empty()) own.next = after.front();
    Block all = statements_[&block];
    const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    if (context.loop && counted_.contains(context.loop) && context.loop->getLoopLatch() == &block) {
      all.pop_back();
      append(all, edge(block, *context.loop->getHeader(), own));
    } else if (branch && branch->isConditional()) {
      append(all, fork(*branch, own));
    } else if (branch) {
      append(all, edge(block, *branch->getSuccessor(0), own));
    }
    append(all, sequence(after, context));
    return all;
  }

  Block edge(BasicBlock& from, BasicBlock& to, Context context) {
    Block all = writer_.copies(from, to);
    const BasicBlock* target = skip_empty(&to);
    if (inside_.contains(&to) && !dominators_.dominates(&to, &from)) {
      append(all, sequence({&to}, context));
    } else if (target == skip_empty(context.next)) {
      return all;
    } else if (context.loop && target == context.loop->getHeader()) {
      all.push_back({Statement::Kind::leaves, "continue"});
    } else {
      all.push_back({Statement::Kind::leaves,
                     context.loop && target == skip_empty(context.after_loop) ? "break" : "goto " + label_of(&to)});
    }
    return all;
  }

  Block fork(const BranchInst& branch, Context context) {
    BasicBlock& from = *const_cast<BasicBlock*>(branch.getParent());
    Block arms[] = {edge(from, *branch.getSuccessor(0), context), edge(from, *branch.getSuccessor(1), context)};
    const bool is_negated =
        arms[0].empty() || (leaves(arms[1]) && (!leaves(arms[0]) || arms[1].size() < arms[0].size()));
    if (is_negated) std::swap(arms[0], arms[1]);
    if (arms[0].empty()) return {};
    const std::string test = writer_.condition(*branch.getCondition(), is_negated).text;
    Block all = take_defaults(test, arms[0], arms[1]);
    if (arms[0].empty() && arms[1].empty()) return all;
    // A `for` tests its condition before the first iteration, so it needs no `if` with the same test around it.
    if (arms[0].size() == 1 && arms[1].empty() && arms[0].front().kind == Statement::Kind::loop &&
        is_first_test(branch, is_negated)) {
      append(all, std::move(arms[0]));
    } else {
      const bool is_flat = leaves(arms[0]);
      all.push_back({Statement::Kind::branch, test, writer_.place_of(branch.getDebugLoc()), std::move(arms[0])});
      append(is_flat ? all : all.back().otherwise, std::move(arms[1]));
    }
    return all;
  }

  bool is_first_test(const BranchInst& branch, bool is_negated) {
    const BasicBlock* entered = branch.getSuccessor(is_negated ? 1 : 0);
    const Loop* loop = entered->getSingleSuccessor() ? loops_.getLoopFor(entered->getSingleSuccessor()) : nullptr;
    const auto* test = dyn_cast<ICmpInst>(branch.getCondition());
    const auto found = counted_.find(loop);
    if (!test || found == counted_.end() || loop->getLoopPreheader() != entered) return false;
    const Counted& counted = found->second;
    const CmpInst::Predicate predicate = is_negated ? test->getInversePredicate() : test->getPredicate();
    const auto is_same = [&](unsigned first, CmpInst::Predicate order) {
      // The guard n > c is equivalent to the loop's first test, long(n) - c - 1 >= 0.
      using namespace PatternMatch;
      if (const auto* least = dyn_cast<ConstantInt>(test->getOperand(1 - first));
          least && counts_down(*counted.counter)) {
        const auto count = m_Specific(test->getOperand(first));
        return order == CmpInst::ICMP_SGT &&
               (match(counted.start, m_Add(m_SExtLike(count), m_SpecificInt(~least->getValue().sext(64)))) ||
                match(counted.start, m_SExtLike(m_NSWAdd(count, m_SpecificInt(~least->getValue())))));
      }
      return order == counted.predicate && test->getOperand(first) == counted.start &&
             test->getOperand(1 - first) == counted.bound;
    };
    return is_same(0, predicate) || is_same(1, CmpInst::getSwappedPredicate(predicate));
  }

  /// Recognises a loop that can be a `for`. The IR tests at the end of an iteration and a `for` at the start, so the
  /// test must also hold before the first iteration.
  std::optional<Counted> count(const Loop& loop) {
    const BasicBlock& latch = *loop.getLoopLatch();
    const ICmpInst* test = latch_test(loop);
    const Instruction* next = test ? test->getPrevNode() : nullptr;
    const BasicBlock* exit = main_exit(loop);
    if (!next || !next->hasNUses(2) || !is_contained(test->operands(), next) || !locals_.variables().is_folded(*test) ||
        exit->getSinglePredecessor() != &latch || loops_.getLoopFor(&latch) != &loop || after_loop_[&loop].empty() ||
        after_loop_[&loop].front() != exit)
      return std::nullopt;
    const auto* counter =
        dyn_cast<PHINode>(next->user_back() == test ? *std::next(next->user_begin()) : next->user_back());
    if (!counter || counter->getParent() != loop.getHeader() || locals_.mark(*counter) != locals_.mark(*next))
      return std::nullopt;
    const bool is_first = test->getOperand(0) == next;
    CmpInst::Predicate predicate =
        latch.getTerminator()->getSuccessor(0) == exit ? test->getInversePredicate() : test->getPredicate();
    const Counted counted{counter, counter->getIncomingValueForBlock(loop.getLoopPreheader()),
                          is_first ? predicate : CmpInst::getSwappedPredicate(predicate),
                          test->getOperand(is_first ? 1 : 0)};
    // A `for` runs the other phis' copies before its test, so they must not overwrite a value that the exit needs.
    const auto is_harmless = [&](const PHINode& phi) {
      const Value* source = phi.getIncomingValueForBlock(&latch);
      return (!isa<Constant>(source) && locals_.mark(*source) == locals_.mark(phi)) ||
             !locals_.variables().is_live(phi, latch, *exit);
    };
    const auto is_settled = [&](const Value* operand) { return operand == counter || loop.isLoopInvariant(operand); };
    if (!is_settled(counted.bound) || !all_of(next->operand_values(), is_settled) ||
        !all_of(loop.getHeader()->phis(), is_harmless))
      return std::nullopt;
    ScalarEvolution& evolution = flow_.evolution();
    const auto of = [&](const Value* value) { return evolution.getSCEV(const_cast<Value*>(value)); };
    const bool is_entered =
        counts_down(*counter) ||
        evolution.isLoopEntryGuardedByCond(&loop, counted.predicate, of(counted.start), of(counted.bound));
    return is_entered ? std::optional(counted) : std::nullopt;
  }

  Block loop(const Loop& loop, Context context) {
    Statement made{Statement::Kind::loop, "", writer_.place_of(loop.getStartLoc())};
    if (const auto counted = count(loop)) {
      counted_[&loop] = *counted;
      const Instruction& branch = *loop.getLoopLatch()->getTerminator();
      made.text = writer_.condition(*latch_test(loop), branch.getSuccessor(0) != loop.getHeader()).text;
      made.counter = locals_.mark(*counted->counter);
      made.step = statements_[loop.getLoopLatch()].back().text;
    }
    const Blocks after = after_loop_.lookup(&loop);
    made.body = straight(*loop.getHeader(), {loop.getHeader(), &loop, after.empty() ? context.next : after.front()});
    Block all{std::move(made)};
    append(all, sequence(after, context));
    return all;
  }

  ControlFlow flow_;
  LoopInfo& loops_;
  DominatorTree& dominators_;
  Locals& locals_;
  InstructionWriter writer_;
  std::map<const BasicBlock*, Block> statements_;
  BlockSet inside_;
  DenseMap<const BasicBlock*, Blocks> after_block_;
  DenseMap<const Loop*, Blocks> after_loop_;
  DenseMap<const Loop*, Counted> counted_;
  DenseMap<const BasicBlock*, std::size_t> labels_;
};

}  // namespace

Block structure(Function& function, Locals& locals) {
  Block body = Structurer(function, locals).run(function.getEntryBlock());
  drop_unread(body);
  return body;
}

}  // namespace ebb::compiler
