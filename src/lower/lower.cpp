#include "lower/lower.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

#include <cassert>

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/call_graph.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "ir/passes.hpp"
#include "lower/private_sums.hpp"
#include "lower/windows.hpp"
#include "tune/guards.hpp"
#include "tune/prefetch.hpp"
#include "tune/strips.hpp"
#include "tune/versioning.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned widest_number = 16;
constexpr unsigned largest_width = 16;

/// Moves the variables to the top of the entry block. Inlining may split that block, and a variable after the split
/// would be allocated at run time.
void gather_variables(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  for (Instruction& variable : make_early_inc_range(drop_begin(entry)))
    if (isa<AllocaInst>(variable) && cast<AllocaInst>(variable).isStaticAlloca())
      variable.moveBefore(entry, entry.begin());
}

class Lowering {
 public:
  Lowering(Module& module, const Library& library)
      : module_(module), library_(library), builder_(module.getContext()), private_sums_(library), windows_(library) {}

  void run(Function& function) {
    position_calls(function);
    gather_variables(function);
    library_.platform().lower(function, library_);
    if (!library_.is_for_device()) lower_and_tune(function);
    lower(function, {Operation::scale, Operation::accumulate});
    position_calls(function);
    inline_support(function);
    tidy_.run(function);
  }

  /// `scale` is not lowered here, because it has a derivative of its own.
  void run_nested(Function& function) {
    discard_ = nullptr;
    lower(function, {Operation::locate, Operation::accumulate, Operation::either_order});
    position_calls(function);
    gather_variables(function);
  }

  void lower_products(Function& function) { lower(function, {Operation::scale}); }

 private:
  static unsigned width_of(const Function& function) {
    return function.getFnAttributeAsParsedInteger(width_attribute, 1);
  }
  void lower_and_tune(Function& function) {
    lower(function, {Operation::read_slot, Operation::write_slot});
    tidy_loops_.run(function);
    windows_.find_shadows_before_loops(function);
    if (private_sums_.lower(function, windows_)) tidy_loops_.run(function);
    version_loops(function);
    windows_.lower_accesses(function);
    discard_ = nullptr;
    lower(function, {Operation::locate});
    if (width_of(function) == 1 && !may_recurse(function) && !LoopInfo(DominatorTree(function)).empty()) {
      tidy_loops_.run(function);
      run_in_strips(function);
    }
  }

  void lower(Function& function, ArrayRef<Operation> operations) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (!is_contained(operations, operation_of(instruction))) continue;
      builder_.SetInsertPoint(&instruction);
      Value* replacement = lowered(cast<CallInst>(instruction));
      if (!instruction.getType()->isVoidTy()) instruction.replaceAllUsesWith(replacement);
      instruction.eraseFromParent();
    }
  }

  /// Whether the function may call itself. It then gets no strips, whose buffers could overflow the stack.
  [[nodiscard]] bool may_recurse(const Function& function) const {
    return any_of(called_by(function), [&](const Function* callee) {
      return callee == &function || callee == library_.support("call_foreign") ||
             callee == library_.support("propagate_foreign");
    });
  }

  Value* lowered(CallInst& call) {
    switch (operation_of(call)) {
      case Operation::scale:
        if (const auto* vector = dyn_cast<FixedVectorType>(call.getType()))
          call.setArgOperand(1, builder_.CreateVectorSplat(vector->getNumElements(), call.getArgOperand(1)));
        return guarded_product({call.getArgOperand(0), call.getArgOperand(1)}, builder_);
      case Operation::either_order:
        return builder_.CreateSub(call.getArgOperand(1), call.getArgOperand(0), "iteration", true, true);
      case Operation::locate:
        return locate(call);
      case Operation::accumulate:
        return accumulate(call);
      case Operation::read_slot:
        return describe(
            builder_.CreateAlignedLoad(call.getType(), slot_address(call, call.getType()), Align(1), call.getName()),
            call);
      default: {
        assert(operation_of(call) == Operation::write_slot && "no other operation is lowered here");
        Value* value = call.getArgOperand(5);
        return describe(builder_.CreateAlignedStore(value, slot_address(call, value->getType()), Align(1)), call);
      }
    }
  }

  Value* accumulate(CallInst& call) {
    Value* amount = call.getArgOperand(1);
    const Align alignment = shadow_alignment(amount->getType(), builder_);
    LoadInst* old = builder_.CreateAlignedLoad(amount->getType(), call.getArgOperand(0), alignment);
    StoreInst* store =
        builder_.CreateAlignedStore(adjoint_sum(old, amount, builder_), call.getArgOperand(0), alignment);
    old->copyMetadata(call);
    store->copyMetadata(call);
    return store;
  }

  Value* locate(CallInst& call) {
    Value* present = call.getArgOperand(0);
    Value* shadow = call.getArgOperand(1);
    const auto fallback = fallback_of(call);
    if (present == builder_.getTrue()) return shadow;
    if (looks_up(call)) {
      Value* packed = builder_.CreateSelect(present, shadow, ConstantPointerNull::get(builder_.getPtrTy()));
      CallInst* found = builder_.CreateCall(
          library_.support("look_up"), {call.getArgOperand(3), packed, call.getArgOperand(2), call.getArgOperand(4),
                                        builder_.getInt64(width_of(*call.getFunction()))});
      found->setAttributes(found->getCalledFunction()->getAttributes().removeFnAttributes(builder_.getContext()));
      return found;
    }
    const unsigned bytes =
        widest_number * (fallback == Fallback::zeros ? largest_width : width_of(*call.getFunction()));
    Type* room = ArrayType::get(builder_.getInt8Ty(), bytes);
    if (fallback == Fallback::zeros && !zeros_)
      zeros_ = new GlobalVariable(module_, room, true, GlobalValue::PrivateLinkage, Constant::getNullValue(room),
                                  "ebb.zeros");
    if (fallback == Fallback::discard && !discard_) {
      discard_ = create_variable(*call.getFunction(), room, "discard");
      IRBuilder<>(discard_->getNextNode()).CreateMemSet(discard_, builder_.getInt8(0), bytes, Align(1));
    }
    return builder_.CreateSelect(present, shadow, fallback == Fallback::zeros ? static_cast<Value*>(zeros_) : discard_);
  }

  Value* slot_address(CallInst& call, Type* type) {
    Value* start = builder_.CreateInBoundsPtrAdd(call.getArgOperand(0),
                                                 builder_.CreateMul(call.getArgOperand(3), call.getArgOperand(2)));
    return builder_.CreateInBoundsGEP(type, start, call.getArgOperand(4));
  }

  /// Gives each tape slot a type of its own in the alias metadata, so that no two slots alias. That is sound because
  /// the tape's memory is reused only after a call that LLVM cannot see into. Negative identities belong to a sum's
  /// term.
  Instruction* describe(Instruction* access, const CallInst& call) {
    MDNode*& tag = tags_[call.getArgOperand(1)];
    if (!tag) {
      MDBuilder metadata(builder_.getContext());
      const StringRef kind = cast<ConstantInt>(call.getArgOperand(1))->isNegative() ? "ebb.term.slot" : lasting_slot;
      MDNode* type = metadata.createTBAAScalarTypeNode(kind.str() + std::to_string(tags_.size()),
                                                       metadata.createTBAARoot("Ebb tape"));
      tag = metadata.createTBAAStructTagNode(type, type, 0);
    }
    access->copyMetadata(call, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
    access->setMetadata(LLVMContext::MD_tbaa, tag);
    return access;
  }

  void inline_support(Function& function) {
    SmallVector<CallBase*> calls;
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallBase>(&instruction);
      if (!call) continue;
      if (const Function* callee = call->getCalledFunction();
          callee && !callee->isDeclaration() && library_.is_support(*callee))
        calls.push_back(call);
    }
    for (CallBase* call : reverse(calls)) {
      InlineFunctionInfo info;
      InlineFunction(*call, info);
    }
  }

  Module& module_;
  const Library& library_;
  IRBuilder<> builder_;
  PrivateSums private_sums_;
  WindowLowering windows_;
  Passes tidy_{"sroa,instsimplify,adce,simplifycfg,early-cse"};
  Passes tidy_loops_{"sroa,instsimplify,adce,simplifycfg,early-cse,loop-simplify,lcssa"};
  DenseMap<const Value*, MDNode*> tags_;
  GlobalVariable* zeros_ = nullptr;
  AllocaInst* discard_ = nullptr;
};

}  // namespace

void lower(ArrayRef<Function*> functions, const Library& library) {
  if (functions.empty()) return;
  Lowering lowering(*functions.front()->getParent(), library);
  for (Function* function : functions) lowering.run(*function);
  // Nested derivatives keep their `scale`, so some remain in functions outside the list.
  SetVector<Function*> with_products;
  for (const Function& operation : *functions.front()->getParent())
    if (operation_named(operation.getName()) == Operation::scale)
      for (const User* call : operation.users())
        with_products.insert(const_cast<Function*>(cast<Instruction>(call)->getFunction()));
  for (Function* function : with_products) lowering.lower_products(*function);
}

void lower_nested(Function& function, const Library& library) {
  Lowering(*function.getParent(), library).run_nested(function);
}

}  // namespace ebb::compiler
