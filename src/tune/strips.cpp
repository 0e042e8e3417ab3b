#include "tune/strips.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "tune/loop_accesses.hpp"
#include "tune/stages.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The buffers of a strip stay in the first-level cache.
constexpr std::size_t buffer_bytes = 16384;
constexpr std::size_t shortest_strip = 16;
constexpr std::size_t longest_strip = 256;

class Stripper {
 public:
  Stripper(const Loop& loop, Stages stages, Value* last)
      : body_(*loop.getHeader()),
        preheader_(*loop.getLoopPreheader()),
        exit_(*loop.getExitBlock()),
        stages_(std::move(stages)),
        last_(last),
        builder_(body_.getContext()) {
    MDBuilder metadata(body_.getContext());
    scope_ = MDNode::get(body_.getContext(),
                         metadata.createAnonymousAliasScope(metadata.createAnonymousAliasScopeDomain("strip")));
  }

  void run() {
    const std::size_t length = std::clamp(bit_floor(buffer_bytes / (sizeof(double) * (stages_.handed_on.size() + 1))),
                                          shortest_strip, longest_strip);
    for (Instruction* value : stages_.handed_on) {
      AllocaInst* buffer = create_variable(*body_.getParent(), ArrayType::get(value->getType(), length), "strip");
      buffer->setAlignment(Align(64));
      buffers_[value] = buffer;
    }
    BasicBlock* head = create_block("strip");
    builder_.SetInsertPoint(head);
    PHINode* left = builder_.CreatePHI(builder_.getInt64Ty(), 2, "left");
    for (PHINode& phi : body_.phis()) starts_[&phi] = builder_.CreatePHI(phi.getType(), 2, phi.getName());
    Value* last = builder_.CreateBinaryIntrinsic(Intrinsic::umin, left, builder_.getInt64(length - 1));
    for (unsigned stage = 0; stage <= stages_.last; ++stage)
      if (is_contained(make_second_range(stages_.of), stage)) add_stage(stage, last);

    BasicBlock* tail = builder_.GetInsertBlock();
    left->addIncoming(last_, &preheader_);
    left->addIncoming(builder_.CreateSub(left, builder_.getInt64(length)), tail);
    for (PHINode& phi : body_.phis()) {
      starts_[&phi]->addIncoming(phi.getIncomingValueForBlock(&preheader_), &preheader_);
      starts_[&phi]->addIncoming(final_value(phi.getIncomingValueForBlock(&body_)), tail);
    }
    builder_.CreateCondBr(builder_.CreateICmpUGE(left, builder_.getInt64(length)), head, &exit_);
    for (PHINode& result : exit_.phis()) result.addIncoming(final_value(result.getIncomingValueForBlock(&body_)), tail);
    preheader_.getTerminator()->replaceSuccessorWith(&body_, head);
    body_.removePredecessor(&preheader_, true);
  }

 private:
  BasicBlock* create_block(const Twine& name) {
    return BasicBlock::Create(body_.getContext(), name, body_.getParent(), &body_);
  }

  Value* final_value(Value* value) const { return lookup_or(finals_, value, value); }

  Instruction* in_scope(Instruction* access) const {
    access->setMetadata(LLVMContext::MD_alias_scope, scope_);
    return access;
  }

  /// Adds the loop for one stage. It copies every instruction that has no stage, and those that it does not need are
  /// left as dead code.
  void add_stage(unsigned stage, Value* last) {
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* block = create_block("stage");
    builder_.CreateBr(block);
    builder_.SetInsertPoint(block);
    PHINode* index = builder_.CreatePHI(builder_.getInt64Ty(), 2, "index");
    const auto entry_of = [&](Value* value) {
      return builder_.CreateInBoundsGEP(value->getType(), buffers_[value], index);
    };
    DenseMap<Value*, Value*> copies;
    for (Instruction& original : drop_end(body_)) {
      if (lookup_or(stages_.of, &original, stage) != stage) continue;
      Instruction* copy = original.clone();
      if (isa<LoadInst, StoreInst>(copy))
        copy->setMetadata(LLVMContext::MD_noalias,
                          MDNode::concatenate(copy->getMetadata(LLVMContext::MD_noalias), scope_));
      for (Use& operand : copy->operands()) {
        if (buffers_.contains(operand) && stages_.of.lookup(operand) < stage && !copies.contains(operand))
          copies[operand] = in_scope(builder_.CreateLoad(operand->getType(), entry_of(operand)));
        if (!isa<PHINode>(copy)) operand.set(lookup_or(copies, operand, operand));
      }
      finals_[&original] = copies[&original] = builder_.Insert(copy, original.getName());
    }
    for (Instruction* value : stages_.handed_on)
      if (stages_.of.lookup(value) == stage) in_scope(builder_.CreateStore(copies[value], entry_of(value)));
    for (PHINode& original : body_.phis()) {
      auto* phi = cast_or_null<PHINode>(copies.lookup(&original));
      if (!phi || lookup_or(stages_.of, &original, stage) != stage) continue;
      Value* next = original.getIncomingValueForBlock(&body_);
      phi->removeIncomingValueIf([](unsigned) { return true; }, false);
      phi->addIncoming(starts_[&original], before);
      phi->addIncoming(lookup_or(copies, next, next), block);
    }
    index->addIncoming(builder_.getInt64(0), before);
    index->addIncoming(builder_.CreateAdd(index, builder_.getInt64(1), "", true, true), block);
    BasicBlock* after = create_block("staged");
    BranchInst* latch = builder_.CreateCondBr(builder_.CreateICmpEQ(index, last), after, block);
    if (stage % 2 == 0) keep_scalar(*latch);
    builder_.SetInsertPoint(after);
  }

  BasicBlock& body_;
  BasicBlock& preheader_;
  BasicBlock& exit_;
  Stages stages_;
  Value* last_;
  IRBuilder<> builder_;
  MDNode* scope_;  ///< The buffers' alias scope. Without it, the vectoriser cannot always tell them from the tape.
  DenseMap<const Value*, AllocaInst*> buffers_;
  DenseMap<const Value*, PHINode*> starts_;  ///< The value of each phi at the start of a strip.
  DenseMap<const Value*, Value*> finals_;
};

}  // namespace

void run_in_strips(Function& function) {
  ControlFlow flow(function);
  ScalarEvolution& evolution = flow.evolution();
  std::vector<std::tuple<Loop*, Stages, Value*>> chosen;
  for (Loop* loop : flow.loops().getLoopsInPreorder()) {
    if (loop->getNumBlocks() > 1 || !loop->isLoopSimplifyForm() || !flow.exits_only_at_latch(*loop) ||
        getBooleanLoopAttribute(loop, "llvm.loop.isvectorized"))
      continue;
    const SCEV* last = flow.last_iteration(*loop);
    if (!last || evolution.getUnsignedRangeMax(last).ult(shortest_strip)) continue;
    last = evolution.getNoopOrZeroExtend(last, Type::getInt64Ty(function.getContext()));
    SCEVExpander expander(evolution, "ebb");
    Instruction* before = loop->getLoopPreheader()->getTerminator();
    auto stages = expander.isSafeToExpandAt(last, before) ? sort_into_stages(*loop, evolution) : std::nullopt;
    if (stages) chosen.emplace_back(loop, std::move(*stages), expander.expandCodeFor(last, last->getType(), before));
  }
  for (auto& [loop, stages, last] : chosen) Stripper(*loop, std::move(stages), last).run();
  removeUnreachableBlocks(function);
}

}  // namespace ebb::compiler
