#include "analysis/coverage.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

#include <cassert>

#include "analysis/prover.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct Range {
  Affine begin;
  Affine end;
};

class Coverage {
 public:
  Coverage(const Touch& read, ObjectId object, const Flow& flow, ControlFlow& thunk)
      : read_(read),
        object_(object),
        flow_(flow),
        thunk_(thunk),
        evolution_(thunk.evolution()),
        prover_(thunk, *read.at->getParent()) {}

  bool by(const Touch& write, const Loop& scope) {
    const auto* base = dyn_cast<SCEVUnknown>(evolution_.getPointerBase(evolution_of(*write.address)));
    const auto needed = base ? read_range(*base) : std::nullopt;
    if (!needed) return false;
    const auto is_enough = [&](const std::optional<Range>& written) {
      return written && prover_.at_most(written->begin, needed->begin) && prover_.at_most(needed->end, written->end);
    };
    const Loop* loop = thunk_.loops().getLoopFor(write.at->getParent());
    assert(loop && "the write lies in the loop whose iterations are in question");
    if (loop->contains(read_.at))
      return thunk_.precedes(*write.at, *read_.at) && must_run(*write.at->getParent()) && is_enough(range_of(write));
    const bool comes_first =
        loop != &scope && loop->getParentLoop()->contains(read_.at) && thunk_.precedes(*write.at, *read_.at);
    return comes_first && must_run(*loop->getLoopPreheader()) && is_enough(swept_range(write, *loop));
  }

 private:
  const SCEV* evolution_of(const Value& value) { return evolution_.getSCEV(const_cast<Value*>(&value)); }
  const SCEV* offset_of(const Touch& touch) { return evolution_.removePointerBase(evolution_of(*touch.address)); }

  Range range_of(const Touch& touch) {
    const auto* transfer = dyn_cast<MemIntrinsic>(touch.at);
    const Affine begin = prover_.translate(offset_of(touch));
    return {begin, begin + (transfer ? prover_.translate_count(evolution_of(*transfer->getLength()))
                                     : Access(*touch.at).size)};
  }

  /// Returns the size of the object, if `base` is its start and the object is allocated just once.
  std::optional<Affine> size_from(const SCEVUnknown& base) {
    const Targets& targets = flow_.targets(*base.getValue());
    const auto* site = cast<Instruction>(flow_.memory()[object_].site);
    if (targets.size() != 1 || !(targets.begin()->offsets == Offsets::at(0)) ||
        site->getFunction() != read_.at->getFunction())
      return std::nullopt;
    if (const Loop* loop = thunk_.loops().getLoopFor(site->getParent()); loop && !loop->contains(read_.at))
      return std::nullopt;
    if (const auto* local = dyn_cast<AllocaInst>(site))
      return prover_.translate_count(evolution_of(*local->getArraySize())) *
             static_cast<std::int64_t>(site->getDataLayout().getTypeAllocSize(local->getAllocatedType()));
    const auto& call = cast<CallBase>(*site);
    const Callee allocator = flow_.library().describe(call);
    // new[] asks for an impossible size if its own computation overflows.
    Value* size = call.getArgOperand(allocator.size_argument);
    if (auto* choice = dyn_cast<SelectInst>(size);
        choice && PatternMatch::match(choice->getTrueValue(), PatternMatch::m_AllOnes()))
      size = choice->getFalseValue();
    const SCEV* bytes = evolution_of(*size);
    return prover_.translate(allocator.is_calloc() ? evolution_.getMulExpr(bytes, evolution_of(*call.getArgOperand(1)))
                                                   : bytes);
  }

  /// Returns the bytes that the read takes, relative to `base`. Of a read through another pointer, we know only that it
  /// stays within its object.
  std::optional<Range> read_range(const SCEVUnknown& base) {
    const bool has_same_base = read_.address && evolution_.getPointerBase(evolution_of(*read_.address)) == &base;
    const auto size = size_from(base);
    if (!has_same_base && !size) return std::nullopt;
    Range range = has_same_base ? range_of(read_) : Range{prover_.fresh(), prover_.fresh()};
    if (!isa<LoadInst>(read_.at) || !has_same_base)
      prover_.assume_at_most(range.begin + 1, range.end);  // an empty read needs nothing
    if (size) {
      prover_.assume_at_most(0, range.begin);
      prover_.assume_at_most(range.end, *size);
    }
    return range;
  }

  /// Whether every path to the read, from the start of the iteration around `block`, either passes through `block` or
  /// takes a branch that contradicts what is known at the read.
  bool must_run(const BasicBlock& block) {
    const Loop* level = thunk_.loops().getLoopFor(&block);
    SetVector<const BasicBlock*> reached;
    reached.insert(read_.at->getParent());
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const BasicBlock* step = reached[next];
      if (step == &block) continue;
      if (step == level->getHeader()) return false;
      for (const BasicBlock* from : predecessors(step)) {
        const auto* branch = dyn_cast<BranchInst>(from->getTerminator());
        const bool decides = branch && branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1) &&
                             thunk_.loops().getLoopFor(from) == level;
        if (!decides || !prover_.holds(*branch->getCondition(), branch->getSuccessor(0) != step)) reached.insert(from);
      }
    }
    return true;
  }

  /// Returns the bytes that a store has written when its loop ends, if it runs in every iteration and leaves no gap.
  std::optional<Range> swept_range(const Touch& write, const Loop& loop) {
    const auto* offset = dyn_cast<SCEVAddRecExpr>(offset_of(write));
    const SCEV* last = thunk_.last_iteration(loop);
    if (!isa<StoreInst>(write.at) || !offset || offset->getLoop() != &loop || !offset->isAffine() || !last ||
        !thunk_.exits_only_at_latch(loop) || !thunk_.dominators().dominates(write.at->getParent(), loop.getLoopLatch()))
      return std::nullopt;
    const std::int64_t size = Access(*write.at).size;
    const auto* step = dyn_cast<SCEVConstant>(offset->getOperand(1));
    if (!step || step->getAPInt().abs() != size) return std::nullopt;
    const Affine first = prover_.translate(offset->getStart());
    const Affine final = first + (prover_.translate_count(last) * step->getAPInt().getSExtValue());
    return step->getAPInt().isNegative() ? Range{final, first + size} : Range{first, final + size};
  }

  const Touch& read_;
  ObjectId object_;
  const Flow& flow_;
  ControlFlow& thunk_;
  ScalarEvolution& evolution_;
  Prover prover_;
};

}  // namespace

bool covers(const Touch& write, const Touch& read, ObjectId object, const Loop& scope, const Flow& flow,
            ControlFlow& thunk) {
  return write.address && thunk.precedes(*write.at, *read.at) && Coverage(read, object, flow, thunk).by(write, scope);
}

}  // namespace ebb::compiler
