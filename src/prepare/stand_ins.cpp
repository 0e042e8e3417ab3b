#include "prepare/stand_ins.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/Local.h>

#include "core/functions.hpp"
#include "core/program.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

FunctionType* type_for(Type* result, ArrayRef<Value*> arguments) {
  return FunctionType::get(result, map_to_vector(arguments, [](Value* argument) { return argument->getType(); }),
                           false);
}

/// Calls a function that returns its first argument, and that has an attribute for the later stages.
Value* call_identity(StringRef attribute, StringRef meaning, ArrayRef<Value*> arguments, IRBuilderBase& builder) {
  Type* type = arguments.front()->getType();
  const Function& caller = *builder.GetInsertBlock()->getParent();
  std::string name;
  raw_string_ostream(name) << "ebb." << (meaning.empty() ? "constant" : meaning) << '.' << *type;
  Function* function = caller.getParent()->getFunction(name);
  if (!function) {
    function = create_like(caller, type_for(type, arguments), name);
    function->addFnAttr(attribute, meaning);
    function->addFnAttr(Attribute::AlwaysInline);
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
    IRBuilder<>(BasicBlock::Create(type->getContext(), "entry", function)).CreateRet(function->getArg(0));
  }
  return builder.CreateCall(function, arguments);
}

}  // namespace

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
  const StringRef prefix = Triple(builder.GetInsertBlock()->getModule()->getTargetTriple()).isNVPTX() ? "__nv_" : "";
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

Value* carry(StringRef row, Value* value, Value* x, Value* slope, IRBuilderBase& builder) {
  return by_lane(value->getType(), builder, [&](unsigned index) {
    return call_identity(elemental_attribute, row,
                         {lane_of(value, index, builder), lane_of(x, index, builder), lane_of(slope, index, builder)},
                         builder);
  });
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

}  // namespace ebb::compiler
