#include "forward/dispatchers.hpp"

#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral dispatcher_attribute = "ebb-dispatcher";

constexpr StringLiteral propagate_suffix = ".propagate";

}  // namespace

Dispatcher declare_dispatcher(const CallBase& separate_call, Mode mode) {
  const Function& model = *separate_call.getFunction();
  Type* pointer = PointerType::getUnqual(model.getContext());
  const SmallVector<Type*> parameters(Dispatcher::first_argument + (2 * (separate_call.arg_size() - 1)), pointer);
  Dispatcher made{create_like(model, FunctionType::get(pointer, parameters, false), "ebb.dispatch"), nullptr};
  made.entry->addFnAttr(dispatcher_attribute);
  if (mode != Mode::forward)
    made.propagate =
        create_like(model, FunctionType::get(StructType::get(model.getContext()), {pointer, pointer}, false),
                    made.entry->getName() + propagate_suffix);
  for (Function* function : {made.entry, made.propagate})
    if (function) function->setLinkage(GlobalValue::ExternalLinkage);
  return made;
}

std::optional<Dispatcher> undefined_dispatcher(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  Function* entry = call ? call->getCalledFunction() : nullptr;
  if (!entry || !entry->hasFnAttribute(dispatcher_attribute) || !entry->isDeclaration()) return std::nullopt;
  return Dispatcher{entry, entry->getParent()->getFunction((entry->getName() + propagate_suffix).str())};
}

}  // namespace ebb::compiler
