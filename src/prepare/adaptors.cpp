#include "prepare/adaptors.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cassert>

#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Parameter = Interface::Parameter;

/// A *room* is the memory that holds a parameter. It is loaded and stored in the pieces that the calling convention
/// uses.
class Room {
 public:
  Room(const Parameter& parameter, Value* address, IRBuilderBase& builder)
      : parameter_(parameter), address_(address), builder_(builder) {}

  Value* load(unsigned piece) {
    Type* type = type_of(piece);
    Value* value = builder_.CreateAlignedLoad(in_memory(type), address_of(piece), Align(1));
    return type->isIntegerTy() ? builder_.CreateTrunc(value, type) : value;
  }

  void store(unsigned piece, Value* value) {
    if (value->getType()->isIntegerTy()) value = builder_.CreateZExt(value, in_memory(value->getType()));
    builder_.CreateAlignedStore(value, address_of(piece), Align(1));
  }

  /// A result's pieces come as one struct.
  Value* load_result() {
    if (!is_struct()) return load(0);
    Value* all = PoisonValue::get(parameter_.image);
    for (const unsigned piece : seq(parameter_.image->getStructNumElements()))
      all = builder_.CreateInsertValue(all, load(piece), piece);
    return all;
  }

  void store_result(Value* all) {
    if (!is_struct()) return store(0, all);
    for (const unsigned piece : seq(parameter_.image->getStructNumElements()))
      store(piece, builder_.CreateExtractValue(all, piece));
  }

 private:
  [[nodiscard]] bool is_struct() const { return parameter_.image->isStructTy(); }
  [[nodiscard]] Type* type_of(unsigned piece) const {
    return is_struct() ? parameter_.image->getStructElementType(piece) : parameter_.image;
  }
  Type* in_memory(Type* type) { return type->isIntegerTy(1) ? builder_.getInt8Ty() : type; }

  Value* address_of(unsigned piece) {
    Value* image = builder_.CreatePtrAdd(address_, builder_.getInt64(parameter_.image_offset));
    return is_struct() ? builder_.CreateStructGEP(parameter_.image, image, piece) : image;
  }

  const Parameter& parameter_;
  Value* address_;
  IRBuilderBase& builder_;
};

AllocaInst* create_room(const Parameter& parameter, Function& function) {
  assert(parameter.image && "a parameter that is passed by address needs no room");
  const auto image_bytes = static_cast<std::int64_t>(function.getDataLayout().getTypeAllocSize(parameter.image));
  const std::int64_t bytes = std::max(parameter.size, parameter.image_offset + image_bytes);
  AllocaInst* room =
      create_variable(function, ArrayType::get(Type::getInt8Ty(function.getContext()), bytes), parameter.name);
  room->setAlignment(Align(parameter.alignment));
  return room;
}

/// Creates a function that takes each parameter by address and calls `target`, and returns the call in it. A null
/// target stands for the function's first parameter. `passing` has the attributes of the calling convention.
CallInst* create_caller(const Interface& interface, const Function& model, Function* target, AttributeList passing,
                        const Twine& name) {
  IRBuilder<> builder(model.getContext());
  const SmallVector<Type*> addresses(interface.parameters.size() + 1, builder.getPtrTy());
  Function* caller = create_like(model, FunctionType::get(builder.getVoidTy(), addresses, false), name);
  builder.SetInsertPoint(BasicBlock::Create(model.getContext(), "entry", caller));
  SmallVector<Value*> arguments(interface.type->getNumParams());
  for (const auto [index, parameter] : enumerate(interface.parameters)) {
    Argument* address = caller->getArg(index + 1);
    address->setName(parameter.name);
    if (!parameter.image) arguments[parameter.first_piece] = address;
    for (const unsigned piece : seq(parameter.image && !interface.is_result(index) ? parameter.pieces : 0))
      arguments[parameter.first_piece + piece] = Room(parameter, address, builder).load(piece);
  }
  CallInst* call =
      builder.CreateCall(interface.type, target ? static_cast<Value*>(target) : caller->getArg(0), arguments);
  call->setAttributes(passing.removeFnAttributes(model.getContext()));
  if (!call->getType()->isVoidTy())
    Room(interface.parameters.back(), caller->arg_end() - 1, builder).store_result(call);
  builder.CreateRetVoid();
  return call;
}

}  // namespace

void adapt(CallBase& call, const Library& library) {
  assert(library.interface(call) && "only the interface tells how the arguments are passed");
  const Interface& interface = *library.interface(call);
  Function& function = *call.getFunction();
  CallInst* inner = create_caller(interface, function, nullptr, call.getAttributes(), "ebb.call");
  inner->setCallingConv(call.getCallingConv());
  Function& adaptor = *inner->getFunction();
  const Function* callee = call.getCalledFunction();
  adaptor.addFnAttr(
      adaptor_attribute,
      (callee ? callee->getFnAttribute(interface_attribute) : call.getFnAttr(interface_attribute)).getValueAsString());

  if (auto* invoke = dyn_cast<InvokeInst>(&call))
    FoldSingleEntryPHINodes(SplitBlockPredecessors(invoke->getNormalDest(), invoke->getParent(), ".returned",
                                                   static_cast<DominatorTree*>(nullptr)));
  IRBuilder<> builder(&call);
  SmallVector<Value*> arguments{call.getCalledOperand()};
  for (const auto [index, parameter] : enumerate(interface.parameters)) {
    arguments.push_back(parameter.image ? create_room(parameter, function) : call.getArgOperand(parameter.first_piece));
    for (const unsigned piece : seq(parameter.image && !interface.is_result(index) ? parameter.pieces : 0))
      Room(parameter, arguments.back(), builder).store(piece, call.getArgOperand(parameter.first_piece + piece));
  }
  call_instead(call, adaptor, arguments, builder);
  if (!call.getType()->isVoidTy())
    call.replaceAllUsesWith(Room(interface.parameters.back(), arguments.back(), builder).load_result());
  call.eraseFromParent();
}

Function* create_thunk(Function& target, bool follows_rule, const Library& library) {
  assert(library.interface(target) && "only the interface tells how the arguments are passed");
  CallInst* call = create_caller(*library.interface(target), target, &target, target.getAttributes(), "ebb.thunk");
  call->setCallingConv(target.getCallingConv());
  if (!follows_rule) call->addFnAttr(Attribute::get(target.getContext(), unruled_attribute));
  borrow_position(*call->getFunction(),
                  target.isDeclaration() || !target.getSubprogram() ? *library.support("allocate") : target);
  return call->getFunction();
}

}  // namespace ebb::compiler
