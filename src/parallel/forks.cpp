#include "parallel/forks.hpp"

#include "core/functions.hpp"
#include "core/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class Fork {
 public:
  Fork(Function& region, const Library& library)
      : region_(region),
        library_(library),
        builder_(region.getContext()),
        pack_(StructType::get(region.getContext(), region.getFunctionType()->params())),
        results_(dyn_cast<StructType>(region.getReturnType())),
        is_primal_(results_ && results_->getNumElements() == 1 && results_->getElementType(0)->isPointerTy()),
        arena_(results_ && !is_primal_ ? 1 : region.getFnAttributeAsParsedInteger(region_attribute)) {
    create_share();
  }

  void replace(CallBase& call) {
    builder_.SetInsertPoint(&call);
    AllocaInst* pack = create_variable(*call.getFunction(), pack_, "pack");
    for (const auto [index, argument] : enumerate(call.args()))
      builder_.CreateStore(argument, builder_.CreateStructGEP(pack_, pack, index));
    if (propagates()) {
      const unsigned count = results_->getNumElements();
      AllocaInst* sums = create_variable(*call.getFunction(), ArrayType::get(builder_.getDoubleTy(), count), "sums");
      call_instead(call, *library_.support("fork_propagate"),
                   {call.getArgOperand(0), call.getArgOperand(1), share_, pack, sums, builder_.getInt64(count)},
                   builder_);
      Value* all = PoisonValue::get(results_);
      for (const auto [index, type] : enumerate(results_->elements()))
        all = builder_.CreateInsertValue(
            all, builder_.CreateFPCast(builder_.CreateLoad(builder_.getDoubleTy(), sum_at(sums, index)), type), index);
      call.replaceAllUsesWith(all);
    } else if (arena_ < call.arg_size()) {
      Value* team = call_instead(call, *library_.support("fork_primal"),
                                 {call.getArgOperand(arena_), share_, pack, builder_.getInt32(is_primal_),
                                  builder_.getInt32(region_.hasFnAttribute(turns_attribute))},
                                 builder_);
      if (is_primal_) call.replaceAllUsesWith(builder_.CreateInsertValue(PoisonValue::get(results_), team, 0));
    } else {
      call_instead(call, *library_.support("fork_plain"), {share_, pack}, builder_);
    }
    call.eraseFromParent();
  }

 private:
  [[nodiscard]] bool propagates() const { return results_ && !is_primal_; }

  Value* sum_at(Value* sums, unsigned index) {
    return builder_.CreateConstGEP1_32(builder_.getDoubleTy(), sums, index);
  }

  void create_share() {
    Type* pointer = builder_.getPtrTy();
    share_ = create_like(region_, FunctionType::get(pointer, SmallVector<Type*>(4, pointer), false),
                         region_.getName() + ".share");
    builder_.SetInsertPoint(BasicBlock::Create(region_.getContext(), "entry", share_));
    SmallVector<Value*> arguments;
    for (const auto [index, type] : enumerate(pack_->elements()))
      arguments.push_back(index == arena_
                              ? static_cast<Value*>(share_->getArg(1))
                              : builder_.CreateLoad(type, builder_.CreateStructGEP(pack_, share_->getArg(0), index)));
    if (propagates()) arguments[0] = share_->getArg(2);
    Value* returned = builder_.CreateCall(&region_, arguments);
    for (const unsigned index : seq(propagates() ? results_->getNumElements() : 0))
      builder_.CreateStore(builder_.CreateFPCast(builder_.CreateExtractValue(returned, index), builder_.getDoubleTy()),
                           sum_at(share_->getArg(3), index));
    builder_.CreateRet(is_primal_ ? builder_.CreateExtractValue(returned, 0) : Constant::getNullValue(pointer));
  }

  Function& region_;
  const Library& library_;
  IRBuilder<> builder_;
  StructType* pack_;
  StructType* results_;
  bool is_primal_;
  std::uint64_t arena_;  ///< Past the end, for a region without a derivative.
  Function* share_ = nullptr;
};

}  // namespace

void lower_regions(Module& module, const Library& library) {
  for (Function* function : to_vector(make_pointer_range(module))) {
    // The user's module numbers its outlined functions in its own way, so they must not be matched by name.
    if (function->hasLocalLinkage() && function->getName().contains(".omp")) function->setName("ebb.outlined");
    if (!function->hasFnAttribute(region_attribute) || function->use_empty()) continue;
    const auto calls = to_vector(function->users());
    Fork fork(*function, library);
    for (User* call : calls) fork.replace(cast<CallBase>(*call));
  }
}

void inherit_region(const Function& model, Function& derivative) {
  for (const StringRef name : {region_attribute, turns_attribute})
    if (model.hasFnAttribute(name)) derivative.addFnAttr(model.getFnAttribute(name));
}

}  // namespace ebb::compiler
