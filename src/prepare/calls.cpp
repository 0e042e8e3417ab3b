#include "prepare/calls.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "prepare/adaptors.hpp"
#include "prepare/builders.hpp"
#include "prepare/names.hpp"
#include "prepare/simd.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Assembly with no instruction leaves an in-out operand unchanged, so its result is replaced with that operand.
void forward_tied_operands(CallBase& call) {
  SmallVector<Value*> outputs;
  const auto constraints = cast<InlineAsm>(call.getCalledOperand())->ParseConstraints();
  for (const auto& constraint : constraints) {
    if (constraint.Type != InlineAsm::isOutput || constraint.isIndirect || !constraint.hasMatchingInput()) continue;
    const auto earlier = ArrayRef(constraints).take_front(constraint.MatchingInput);
    outputs.push_back(call.getArgOperand(count_if(earlier, [](const auto& other) { return other.hasArg(); })));
  }
  IRBuilder<> builder(&call);
  auto* several = dyn_cast<StructType>(call.getType());
  if (outputs.size() == 1 && outputs.front()->getType() == call.getType()) {
    call.replaceAllUsesWith(outputs.front());
  } else if (several && several->elements() ==
                            ArrayRef<Type*>(map_to_vector(outputs, [](Value* output) { return output->getType(); }))) {
    Value* all = PoisonValue::get(several);
    for (const auto [index, output] : enumerate(outputs)) all = builder.CreateInsertValue(all, output, index);
    call.replaceAllUsesWith(all);
  }
}

/// Returns "a" for the function a::b<T>::c.
std::string outermost_scope(const Function& function) {
  return StringRef(demangled(function.getName()).name).split("::").first.str();
}

/// Whether a call skips its callee's stand-in; see `callers` in detail/stand_ins/adaptor.hpp.
bool passes_by_stand_in(const CallBase& call) {
  const StringRef callers = call.getFnAttr(callers_attribute).getValueAsString();
  if (callers.empty()) return false;
  const bool is_in_library = outermost_scope(*call.getFunction()) == outermost_scope(*call.getCalledFunction());
  if (callers == "users") return is_in_library;
  return !is_in_library || StringRef(demangled(call.getFunction()->getName()).name).contains("::is_");
}

}  // namespace

void CallNormaliser::normalise(Function& function) {
  SmallVector<CallBase*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallBase>(&instruction)) calls.push_back(call);
  for (CallBase* call : calls) normalise(*call);
}

void CallNormaliser::normalise(CallBase& original) {
  CallBase* call = &original;
  if (auto* alias = dyn_cast<GlobalAlias>(call->getCalledOperand()); alias && !alias->isInterposable())
    call->setCalledOperand(alias->getAliaseeObject());
  if (passes_by_stand_in(*call)) call->addFnAttr(Attribute::get(call->getContext(), unruled_attribute));
  if (Function* replacement = library_.replacement(*call)) call->setCalledFunction(replacement);
  if (expand_formula(*call)) return;
  const Role role = library_.role(*call);
  if (is_separate(*call, role)) return adapt(*call, library_);
  if (auto* invoke = dyn_cast<InvokeInst>(call); invoke && call->getCalledFunction() &&
                                                 call->getCalledFunction()->isDeclaration() &&
                                                 (role == Role::elemental || call->doesNotThrow()))
    call = changeToCall(invoke);
  if (any_of(library_.models(), [&](const LibraryModel& model) { return model.normalise(*call, library_); })) return;
  if (role == Role::opaque && expand_simd(*call)) return;
  if (role == Role::inert && call->isInlineAsm()) return forward_tied_operands(*call);
  if (role != Role::body) return;
  if (call->getFunctionType()->isVarArg()) return drop_variadic_arguments(*call);
  if (any_of(call->getCalledFunction()->args(), [](Argument& argument) { return argument.hasByValAttr(); }))
    pass_by_address(*call);
}

bool CallNormaliser::is_separate(const CallBase& call, Role role) const {
  const Interface* interface = call.getCalledFunction() ? library_.interface(call) : nullptr;
  if (!interface || role == Role::constant || call.hasFnAttr(unruled_attribute)) return false;
  return interface->has_rule() || (role == Role::opaque && is_contained(interface->is_marked, true));
}

/// Calls a copy of a variadic function without the extra arguments. A callee with Role::body never reads them.
void CallNormaliser::drop_variadic_arguments(CallBase& call) {
  const Function& callee = *call.getCalledFunction();
  assert(callee.isVarArg() && "only a variadic function has extra arguments");
  Function* fixed =
      create_like(callee, FunctionType::get(callee.getReturnType(), callee.getFunctionType()->params(), false),
                  callee.getName() + ".fixed");
  ValueToValueMapTy clones;
  clone_body(callee, *fixed, clones);
  for (Argument& parameter : fixed->args())
    if (Type* type = callee.getParamByValType(parameter.getArgNo()))
      parameter.addAttr(Attribute::getWithByValType(type->getContext(), type));
  IRBuilder<> builder(call.getContext());
  CallBase* replacement = call_instead(
      call, *fixed, to_vector_of<Value*>(drop_end(call.args(), call.arg_size() - fixed->arg_size())), builder);
  replace(call, call.getType()->isVoidTy() ? nullptr : replacement);
  normalise(*replacement);
}

void CallNormaliser::pass_by_address(CallBase& call) {
  Function& callee = *call.getCalledFunction();
  Function*& version = copying_versions_[&callee];
  if (!version) {
    ValueToValueMapTy map;
    version = CloneFunction(&callee, map);
    version->setName(callee.getName() + ".copying");
    version->setLinkage(GlobalValue::InternalLinkage);
    version->setComdat(nullptr);
    IRBuilder<> builder(&version->getEntryBlock(), version->getEntryBlock().begin());
    for (Argument& argument : version->args()) {
      Type* type = argument.getParamByValType();
      if (!type) continue;
      AllocaInst* copy = builder.CreateAlloca(type, nullptr, argument.getName());
      copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
      argument.replaceAllUsesWith(copy);
      builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                           call.getDataLayout().getTypeAllocSize(type));
      argument.removeAttr(Attribute::ByVal);
    }
  }
  call.setCalledFunction(version);
  for (unsigned index = 0; index < call.arg_size(); ++index) call.removeParamAttr(index, Attribute::ByVal);
}

}  // namespace ebb::compiler
