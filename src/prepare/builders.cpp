#include "prepare/builders.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <cassert>

#include "ir/devices.hpp"
#include "ir/functions.hpp"
#include "ir/program.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral identity_attribute = "ebb-identity";

FunctionType* type_for(Type* result, ArrayRef<Value*> arguments) {
  return FunctionType::get(result, map_to_vector(arguments, [](Value* argument) { return argument->getType(); }),
                           false);
}

/// Calls a function that returns its first argument, and that has an attribute for the later stages.
Value* call_identity(StringRef attribute, StringRef meaning, ArrayRef<Value*> arguments, IRBuilderBase& builder) {
  assert(!arguments.empty() && "the function returns its first argument");
  Type* type = arguments.front()->getType();
  const Function& caller = *builder.GetInsertBlock()->getParent();
  const StringRef kind = meaning.empty() ? "constant" : meaning;
  std::string name;
  raw_string_ostream(name) << "ebb." << kind << '.' << *type;
  if (arguments.back()->getType()->isPointerTy()) raw_string_ostream(name) << '.' << *arguments[2]->getType();
  Function* function = caller.getParent()->getFunction(name);
  if (!function) {
    function = create_like(caller, type_for(type, arguments), name);
    function->addFnAttr(attribute, meaning);
    function->addFnAttr(identity_attribute, kind);
    function->addFnAttr(Attribute::AlwaysInline);
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    // A check of a pointer holds even if nothing uses its result, so the optimiser must keep it.
    if (attribute != checked_attribute || !type->isPointerTy()) function->setWillReturn();
    IRBuilder<>(BasicBlock::Create(type->getContext(), "entry", function)).CreateRet(function->getArg(0));
  }
  return builder.CreateCall(function, arguments);
}

}  // namespace

Value* opened(Value* choice) {
  if (auto* instruction = dyn_cast<Instruction>(choice))
    instruction->setMetadata(opened_metadata, MDNode::get(choice->getContext(), {}));
  return choice;
}

CallInst* call_c(IRBuilderBase& builder, StringRef name, Type* result, ArrayRef<Value*> arguments) {
  CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type_for(result, arguments)), arguments);
  call->setDoesNotThrow();
  return call;
}

StringRef precision_suffix(const Type* type) {
  if (type->isDoubleTy()) return "";
  return type->isFloatTy() ? "f" : "l";
}

Value* call_maths(IRBuilderBase& builder, StringRef stem, ArrayRef<Value*> arguments) {
  Type* type = arguments.front()->getType();
  const StringRef prefix = maths_prefix(*builder.GetInsertBlock()->getModule());
  CallInst* call = call_c(builder, (prefix + stem + precision_suffix(type)).str(), type, arguments);
  call->setDoesNotAccessMemory();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value* passive(Value* value, IRBuilderBase& builder) {
  if (isa<Constant>(value)) return value;
  return by_lane(value->getType(), builder, [&](unsigned index) {
    return call_identity(constant_attribute, "", lane_of(value, index, builder), builder);
  });
}

Value* frozen(Value* number, IRBuilderBase& builder) {
  return isa<Constant>(number) ? number : call_identity(constant_attribute, "frozen", number, builder);
}

bool is_frozen(const CallBase& call) { return call.getFnAttr(constant_attribute).getValueAsString() == "frozen"; }

Value* carry(StringRef row, Value* value, Value* x, Value* slope, IRBuilderBase& builder) {
  return by_lane(value->getType(), builder, [&](unsigned index) {
    return call_identity(elemental_attribute, row,
                         {lane_of(value, index, builder), lane_of(x, index, builder), lane_of(slope, index, builder)},
                         builder);
  });
}

Value* like(Value* value, Value* formula, IRBuilderBase& builder) {
  return carry("carry", passive(value, builder), formula, ConstantFP::get(value->getType(), 1), builder);
}

Value* checked(ArrayRef<Value*> operands, IRBuilderBase& builder) {
  return call_identity(checked_attribute, "checked", operands, builder);
}

StringRef identity_kind(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  if (!call) return "";
  if (call->getCalledOperand()->getName().starts_with("_ZN3ebb8constantI")) return "constant";
  return call->getFnAttr(identity_attribute).getValueAsString();
}

bool expand_formula(CallBase& original) {
  const StringRef symbol = original.getCalledOperand()->getName();
  const bool is_like = symbol.starts_with("_ZN3ebb6detail4likeI");
  if (!is_like && !symbol.starts_with("_ZN3ebb6detail7checkedI")) return false;
  CallBase& call = as_plain_call(original);
  IRBuilder<> builder(&call);
  const SmallVector<Value*> operands(call.args());
  replace(call, is_like ? like(operands[0], operands[1], builder) : checked(operands, builder));
  return true;
}

bool is_displaced_call(const Function& function) {
  return function.getName().starts_with("_ZN3ebb6detail14call_displacedI");
}

Value* by_lane(Type* type, IRBuilderBase& builder, function_ref<Value*(unsigned)> lane) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  if (!vector) return lane(0);
  Value* all = PoisonValue::get(type);
  for (const unsigned index : seq(vector->getNumElements())) all = builder.CreateInsertElement(all, lane(index), index);
  return all;
}

Value* lane_of(Value* value, unsigned index, IRBuilderBase& builder) {
  return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, index) : value;
}

CallBase& as_plain_call(CallBase& call) {
  return isa<InvokeInst>(call) ? *changeToCall(cast<InvokeInst>(&call)) : call;
}

void replace(Instruction& instruction, Value* value) {
  if (value) instruction.replaceAllUsesWith(value);
  instruction.eraseFromParent();
}

void thaw_slopes(Function& derivative) {
  for (Instruction& instruction : make_early_inc_range(instructions(derivative))) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (call && is_frozen(*call)) {
      replace(*call, call->getArgOperand(0));
    } else if (call && call->hasFnAttr(slope_attribute)) {
      call->removeFnAttr(slope_attribute);
      call->removeFnAttr(unruled_attribute);
    }
  }
}

void make_region(Function& function, StringRef runner) {
  function.addFnAttr(region_attribute, std::to_string(function.arg_size()));
  if (!runner.empty()) function.addFnAttr(runner_attribute, runner);
}

void make_plain(Instruction& atomic) {
  assert((isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(atomic)) && "a fence has no plain form");
  if (auto* load = dyn_cast<LoadInst>(&atomic)) return load->setAtomic(AtomicOrdering::NotAtomic);
  if (auto* store = dyn_cast<StoreInst>(&atomic)) return store->setAtomic(AtomicOrdering::NotAtomic);
  if (auto* update = dyn_cast<AtomicRMWInst>(&atomic)) {
    lowerAtomicRMWInst(update);
  } else {
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&atomic));
  }
}

void go_after(CallBase& call, IRBuilderBase& builder) {
  if (auto* invoke = dyn_cast<InvokeInst>(&call)) {
    builder.SetInsertPoint(SplitEdge(invoke->getParent(), invoke->getNormalDest())->getFirstInsertionPt());
  } else {
    builder.SetInsertPoint(call.getNextNode());
  }
  builder.SetCurrentDebugLocation(call.getDebugLoc());
}

}  // namespace ebb::compiler
