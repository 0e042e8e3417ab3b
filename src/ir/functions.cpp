#include "ir/functions.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cassert>

using namespace llvm;

namespace ebb::compiler {
namespace {

AttributeList target_attributes(const Function& model) {
  AttrBuilder kept(model.getContext());
  for (const Attribute& attribute : model.getAttributes().getFnAttrs())
    if ((attribute.isStringAttribute() && !attribute.getKindAsString().starts_with("ebb-")) ||
        is_contained({Attribute::UWTable, Attribute::MustProgress, Attribute::NullPointerIsValid},
                     attribute.getKindAsEnum()))
      kept.addAttribute(attribute);
  return AttributeList::get(model.getContext(), AttributeList::FunctionIndex, kept);
}

}  // namespace

Function* create_like(const Function& model, FunctionType* type, const Twine& name) {
  Function* function =
      Function::Create(type, GlobalValue::InternalLinkage, name, const_cast<Module*>(model.getParent()));
  function->setAttributes(target_attributes(model));
  return function;
}

void clone_body(const Function& original, Function& copy, ValueToValueMapTy& clones) {
  for (const auto [parameter, counterpart] : zip(original.args(), copy.args())) {
    counterpart.setName(parameter.getName());
    clones[&parameter] = &counterpart;
  }
  SmallVector<ReturnInst*> returns;
  const CallingConv::ID convention = copy.getCallingConv();
  CloneFunctionInto(&copy, &original, clones, CloneFunctionChangeType::LocalChangesOnly, returns);
  copy.setCallingConv(convention);
  copy.setAttributes(target_attributes(original));
  copy.setVisibility(GlobalValue::DefaultVisibility);
  copy.setLinkage(GlobalValue::InternalLinkage);
}

void borrow_position(Function& function, const Function& model) {
  assert(model.getSubprogram() && "the model has a source position to lend");
  TempDISubprogram copy = model.getSubprogram()->clone();
  copy->replaceRetainedNodes(DINodeArray());
  DISubprogram* own = MDNode::replaceWithDistinct(std::move(copy));
  function.setSubprogram(own);
  for (Instruction& instruction : instructions(function))
    instruction.setDebugLoc(DILocation::get(function.getContext(), own->getLine(), 0, own));
}

void move_blocks(Function& from, Function& to) {
  to.splice(to.end(), &from);
  to.setSubprogram(from.getSubprogram());
  if (from.hasPersonalityFn()) to.setPersonalityFn(from.getPersonalityFn());
}

CallBase* call_instead(CallBase& call, Function& callee, ArrayRef<Value*> arguments, IRBuilderBase& builder) {
  builder.SetInsertPoint(&call);
  const auto* invoke = dyn_cast<InvokeInst>(&call);
  if (!invoke) return builder.CreateCall(&callee, arguments);
  CallBase* replacement = builder.CreateInvoke(&callee, invoke->getNormalDest(), invoke->getUnwindDest(), arguments);
  builder.SetInsertPoint(invoke->getNormalDest()->getFirstInsertionPt());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  return replacement;
}

SmallVector<Value*> deferred_arguments(CallBase& call, ArrayRef<Value*> leading, IRBuilderBase& builder) {
  SmallVector<Value*> arguments(leading);
  arguments.append({call.getCalledOperand(), call.getArgOperand(0)});
  for (const unsigned index : {1, 2})
    arguments.push_back(index < call.arg_size()
                            ? builder.CreateBitOrPointerCast(call.getArgOperand(index), builder.getInt64Ty())
                            : builder.getInt64(0));
  return arguments;
}

AllocaInst* create_variable(Function& function, Type* type, const Twine& name) {
  return IRBuilder<>(&function.getEntryBlock(), function.getEntryBlock().begin()).CreateAlloca(type, nullptr, name);
}

Function* create_unpacking(Function& callee, unsigned parameters,
                           function_ref<SmallVector<Value*>(Function&, IRBuilderBase&)> arrange) {
  IRBuilder<> builder(callee.getContext());
  auto* type = FunctionType::get(builder.getPtrTy(), SmallVector<Type*>(parameters, builder.getPtrTy()), false);
  Function* function = create_like(callee, type, callee.getName() + ".unpacking");
  builder.SetInsertPoint(BasicBlock::Create(callee.getContext(), "entry", function));
  Value* result = builder.CreateCall(&callee, arrange(*function, builder));
  builder.CreateRet(result->getType()->isPointerTy() ? result : ConstantPointerNull::get(builder.getPtrTy()));
  return function;
}

Value* create_array(ArrayRef<Value*> pointers, IRBuilderBase& builder) {
  AllocaInst* array = create_variable(*builder.GetInsertBlock()->getParent(),
                                      ArrayType::get(builder.getPtrTy(), pointers.size()), "pointers");
  for (const auto [index, pointer] : enumerate(pointers))
    builder.CreateStore(pointer, builder.CreateConstGEP1_32(builder.getPtrTy(), array, index));
  return array;
}

void unpack(Value* array, unsigned count, SmallVectorImpl<Value*>& values, IRBuilderBase& builder) {
  for (const unsigned index : seq(count))
    values.push_back(
        builder.CreateLoad(builder.getPtrTy(), builder.CreateConstGEP1_32(builder.getPtrTy(), array, index)));
}

}  // namespace ebb::compiler
