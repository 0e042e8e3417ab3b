#include "short_cuts/sandbox.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned longest_dependence = 6;
constexpr unsigned largest_sandbox = 4000;
constexpr unsigned most_iterations = 100000;
/// Linux maps no memory below this address.
constexpr unsigned lowest_address = 1U << 16U;

bool depends_within(const Value& value, const Value& number, unsigned depth) {
  const auto* step = dyn_cast<Instruction>(&value);
  return &value == &number ||
         (step && depth > 0 && !isa<PHINode>(step) && !step->mayReadOrWriteMemory() &&
          any_of(step->operand_values(), [&](const Value* part) { return depends_within(*part, number, depth - 1); }));
}

/// An address as a base and a constant offset.
std::pair<Value*, std::int64_t> place_of(Value* address, const DataLayout& layout) {
  std::int64_t offset = 0;
  Value* base = GetPointerBaseWithConstantOffset(address, offset, layout);
  return {base, offset};
}

/// Whether an integer that is made from a number goes into an address. Beside the point it might lie outside its table.
bool becomes_index(const Instruction& step) {
  if (!step.getType()->isIntegerTy() || !isa<FPToSIInst, FPToUIInst, CallBase>(step)) return false;
  SmallSetVector<const User*, 8> users;
  users.insert(&step);
  for (std::size_t next = 0; next < users.size(); ++next)
    if (users[next]->getType()->isIntegerTy() && !isa<CmpInst>(users[next]))
      users.insert(users[next]->user_begin(), users[next]->user_end());
  return any_of(users, IsaPred<GetElementPtrInst>);
}

class SandboxMaker {
 public:
  SandboxMaker(const Arms& arms, const TestedPoint::Equality& equality, const Library& library)
      : arms_(arms), equality_(equality), library_(library), builder_(arms.join->getContext()) {
    const Function& parent = *arms.join->getParent();
    Type* pointer = builder_.getPtrTy();
    function_ =
        create_like(parent, FunctionType::get(builder_.getInt1Ty(), {pointer, builder_.getDoubleTy(), pointer}, false),
                    "ebb.probe");
    function_->addRetAttr(Attribute::ZExt);
    function_->addFnAttr(Attribute::OptimizeForSize);
    entry_ = BasicBlock::Create(parent.getContext(), "entry", function_);
    fail_ = BasicBlock::Create(parent.getContext(), "fail", function_);
    IRBuilder<>(fail_).CreateRet(builder_.getFalse());
  }

  std::optional<Sandbox> make(ArrayRef<PHINode*> phis, ArrayRef<StoreInst*> stores, ArrayRef<Value*> before) && {
    builder_.SetInsertPoint(entry_);
    builder_.SetInsertPoint(builder_.CreateBr(fail_));
    for (const auto [store, old] : zip_equal(stores, before)) {
      const auto [base, offset] = place_of(store->getPointerOperand(), store->getDataLayout());
      AllocaInst* slot = builder_.CreateAlloca(old->getType());
      builder_.CreateStore(copy_of(old), slot);
      slots_.push_back({{copy_of(base), offset}, slot});
    }
    copy_blocks(phis);
    if (is_valid_) inline_calls();
    if (!is_valid_) {
      function_->eraseFromParent();
      return std::nullopt;
    }
    remove_effects();
    add_guards();
    removeUnreachableBlocks(*function_);
    stripDebugInfo(*function_);
    return Sandbox{function_, std::move(inputs_), reads_memory_};
  }

 private:
  [[nodiscard]] bool is_in_arm(const User* user) const {
    return arms_.general_blocks.contains(const_cast<BasicBlock*>(cast<Instruction>(user)->getParent()));
  }

  /// Returns what stands for a value in the sandbox. Values from before the test are set up in its entry block.
  Value* copy_of(Value* value) {
    if (Value* known = copies_.lookup(value)) return known;
    if (isa<BasicBlock>(value)) return fail_;
    if (!isa<Instruction, Argument>(value)) return value;
    auto* step = dyn_cast<Instruction>(value);
    const auto begins_in_arm = [&](const User* user) {
      return isa<IntrinsicInst>(user) && cast<IntrinsicInst>(user)->getIntrinsicID() == Intrinsic::lifetime_start &&
             is_in_arm(user);
    };
    if (value == equality_.number) {
      Value* other = copy_of(equality_.other);
      return copies_[value] = builder_.CreateFAdd(other, builder_.CreateFPCast(function_->getArg(1), value->getType()));
    }
    if (step &&
        (depends_on(*step, *equality_.number) || isa<GetElementPtrInst>(step) ||
         (isa<AllocaInst>(step) && cast<AllocaInst>(step)->isStaticAlloca() && any_of(step->users(), begins_in_arm)))) {
      Instruction* copy = step->clone();
      for (Use& operand : copy->operands()) operand.set(copy_of(operand));
      return copies_[value] = builder_.Insert(copy);
    }
    is_valid_ &= function_->getDataLayout().getTypeAllocSize(value->getType()) <= input_bytes;
    Value* slot = builder_.CreateConstGEP1_64(builder_.getInt8Ty(), function_->getArg(0), inputs_.size() * input_bytes);
    inputs_.push_back(value);
    return copies_[value] = input_loads_.emplace_back(builder_.CreateLoad(value->getType(), slot));
  }

  void copy_blocks(ArrayRef<PHINode*> results) {
    auto* done = BasicBlock::Create(function_->getContext(), "done", function_);
    copies_[arms_.join] = done;
    SmallVector<Instruction*> steps;
    for (BasicBlock* block : arms_.general_blocks) {
      is_valid_ &= !block->isEHPad();
      auto* copy = BasicBlock::Create(function_->getContext(), block->getName(), function_);
      copies_[block] = copy;
      for (Instruction& step : *block) {
        if (step.isLifetimeStartOrEnd()) continue;
        // An exception can only follow an effect, at which the sandbox has failed already.
        auto* invoke = dyn_cast<InvokeInst>(&step);
        Instruction* twin = invoke ? createCallMatchingInvoke(invoke) : step.clone();
        twin->insertInto(copy, copy->end());
        copies_[&step] = steps.emplace_back(twin);
        if (invoke) steps.push_back(BranchInst::Create(invoke->getNormalDest(), copy));
      }
    }
    IRBuilder<> end(done);
    Value* agrees = end.getTrue();
    SmallVector<std::pair<PHINode*, Value*>> others;
    for (PHINode& phi : arms_.join->phis()) {
      PHINode* twin = end.CreatePHI(phi.getType(), 2);
      for (const Use& incoming : phi.incoming_values())
        if (BasicBlock* from = phi.getIncomingBlock(incoming); arms_.general_blocks.contains(from))
          twin->addIncoming(incoming, from);
      steps.push_back(twin);
      copies_[&phi] = twin;
      is_valid_ &= phi.getType()->isFloatingPointTy() || phi.getType()->isIntOrPtrTy();
      if (phi.getType()->isIntOrPtrTy())
        others.emplace_back(twin, phi.getIncomingValueForBlock(arms_.short_blocks.back()));
    }
    for (Instruction* step : steps) {
      for (Use& operand : step->operands()) operand.set(copy_of(operand));
      if (auto* phi = dyn_cast<PHINode>(step))
        for (const unsigned index : seq(phi->getNumIncomingValues()))
          phi->setIncomingBlock(index, cast<BasicBlock>(copy_of(phi->getIncomingBlock(index))));
    }
    for (const auto& [twin, short_value] : others)
      agrees = end.CreateAnd(end.CreateICmpEQ(twin, copy_of(short_value)), agrees);
    unsigned count = 0;
    const auto give = [&](Value* result) {
      end.CreateStore(end.CreateFPCast(result, end.getDoubleTy()),
                      end.CreateConstGEP1_64(end.getDoubleTy(), function_->getArg(2), count++));
    };
    for (PHINode* phi : results) give(copies_[phi]);
    for (const auto& [place, slot] : slots_) give(end.CreateLoad(slot->getAllocatedType(), slot));
    end.CreateRet(agrees);
    entry_->getTerminator()->setSuccessor(0, cast<BasicBlock>(copies_[arms_.general_blocks.front()]));
  }

  /// The calls that are left over count as effects.
  void inline_calls() {
    SmallVector<CallBase*> calls;
    for (Instruction& step : instructions(function_))
      if (auto* call = dyn_cast<CallBase>(&step)) calls.push_back(call);
    unsigned size = function_->getInstructionCount();
    for (std::size_t next = 0; next < calls.size(); ++next) {
      if (library_.role(*calls[next]) != Role::body) continue;
      const unsigned added = calls[next]->getCalledFunction()->getInstructionCount();
      if (InlineFunctionInfo info; size + added <= largest_sandbox && InlineFunction(*calls[next], info).isSuccess()) {
        size += added;
        append_range(calls, info.InlinedCallSites);
      }
    }
  }

  [[nodiscard]] bool is_own(const Value* address) const {
    SmallVector<const Value*, 2> objects;
    getUnderlyingObjects(address, objects);
    return all_of(objects,
                  [&](const Value* object) { return isa<AllocaInst>(object) || object == function_->getArg(2); });
  }

  bool has_effect(Instruction& step) {
    if (becomes_index(step)) return true;
    if (Value* address = getLoadStorePointerOperand(&step)) {
      const auto* slot = find_if(slots_, [&](const auto& any) {
        return any.first == place_of(address, step.getDataLayout()) &&
               any.second->getAllocatedType() == getLoadStoreType(&step);
      });
      if (slot != slots_.end()) step.replaceUsesOfWith(address, slot->second);
      if (slot != slots_.end() || is_own(address) || is_contained(input_loads_, &step)) return false;
      const auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(address));
      reads_memory_ |= !global || !global->isConstant();
      return step.mayWriteToMemory();
    }
    const auto* call = dyn_cast<CallBase>(&step);
    if (!call) return step.mayWriteToMemory() || isa<UnreachableInst, ResumeInst>(step);
    const Role role = library_.role(*call);
    reads_memory_ |= role == Role::copy;
    if (role == Role::copy || role == Role::fill) return !is_own(call->getArgOperand(0));
    const auto is_foreign = [&](const Use& argument) {
      return argument->getType()->isPointerTy() && !is_own(argument);
    };
    if (role == Role::elemental) return operation_of(*call) != Operation::none || any_of(call->args(), is_foreign);
    return role != Role::inert && identity_kind(*call).empty() &&
           !(call->getIntrinsicID() && call->doesNotAccessMemory());
  }

  void remove_effects() {
    for (BasicBlock* block : to_vector(make_pointer_range(*function_))) {
      const auto effect = find_if(*block, [&](Instruction& step) { return has_effect(step); });
      if (effect == block->end()) continue;
      block->splitBasicBlock(effect);
      block->getTerminator()->setSuccessor(0, fail_);
    }
  }

  void fail_if(Value* condition) {
    BasicBlock* block = builder_.GetInsertBlock();
    BasicBlock* rest = block->splitBasicBlock(builder_.GetInsertPoint());
    ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(fail_, rest, condition));
  }

  /// The test may have been all that kept the arm from a null pointer, a division by zero or an endless loop.
  void add_guards() {
    SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
    FindFunctionBackedges(*function_, back_edges);
    const auto steps = to_vector(make_pointer_range(instructions(function_)));
    builder_.SetInsertPoint(entry_, entry_->begin());
    AllocaInst* count = builder_.CreateAlloca(builder_.getInt32Ty());
    builder_.CreateStore(builder_.getInt32(0), count);
    for (const auto& [from, to] : back_edges) {
      builder_.SetInsertPoint(const_cast<Instruction*>(from->getTerminator()));
      Value* next = builder_.CreateAdd(builder_.CreateLoad(builder_.getInt32Ty(), count), builder_.getInt32(1));
      builder_.CreateStore(next, count);
      fail_if(builder_.CreateICmpUGT(next, builder_.getInt32(most_iterations)));
    }
    for (Instruction* step : steps) {
      builder_.SetInsertPoint(step);
      Value* source = isa<LoadInst>(step) && step->getParent() != entry_ ? step->getOperand(0) : nullptr;
      if (isa<MemTransferInst>(step)) source = step->getOperand(1);
      if (source && !is_own(source) && !isa<Constant>(getUnderlyingObject(source)))
        fail_if(builder_.CreateICmpULT(builder_.CreatePtrToInt(source, builder_.getInt64Ty()),
                                       builder_.getInt64(lowest_address)));
      if (step->isIntDivRem() && step->getType()->isIntegerTy() && !isa<Constant>(step->getOperand(1)))
        fail_if(builder_.CreateIsNull(step->getOperand(1)));
    }
  }

  const Arms& arms_;
  const TestedPoint::Equality& equality_;
  const Library& library_;
  IRBuilder<> builder_;
  Function* function_;
  BasicBlock* entry_;
  BasicBlock* fail_;
  DenseMap<const Value*, Value*> copies_;
  SmallVector<Value*> inputs_;
  SmallVector<Value*> input_loads_;
  /// The variables that stand for the places which the short arm writes.
  SmallVector<std::pair<std::pair<Value*, std::int64_t>, AllocaInst*>> slots_;
  bool is_valid_ = true;
  bool reads_memory_ = false;
};

}  // namespace

bool depends_on(const Value& value, const Value& number) { return depends_within(value, number, longest_dependence); }

std::optional<Sandbox> make_sandbox(const Arms& arms, const TestedPoint::Equality& equality, ArrayRef<PHINode*> phis,
                                    ArrayRef<StoreInst*> stores, ArrayRef<Value*> before, const Library& library) {
  return SandboxMaker(arms, equality, library).make(phis, stores, before);
}

}  // namespace ebb::compiler
