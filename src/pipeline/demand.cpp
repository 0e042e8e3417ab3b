#include "pipeline/demand.hpp"

#include "analysis/foreign_calls.hpp"
#include "analysis/messages.hpp"
#include "prepare/adaptors.hpp"

using namespace llvm;

namespace ebb::compiler {

void Demand::add_marked() {
  const auto is_wanted = [&](const Function& function) {
    return !function.isDeclarationForLinker() &&
           (!library_.is_for_device() || (program_.is_relocatable && function.hasExternalLinkage()));
  };
  for (Function* function : program_.targets)
    for (const Mode mode : {Mode::forward, Mode::split})
      if (library_.interface(*function)->is_marked[half_of(mode)] && is_wanted(*function)) add(*function, mode, true);
}

void Demand::add_targets_of(const CallBase& call, const Flow& flow) {
  if (rule_of(call, flow)) return;
  const Mode mode = flow.request().mode == Mode::forward ? Mode::forward : Mode::split;
  if (auto* target = dyn_cast<Function>(call.getArgOperand(0)); target && library_.interface(*target)) {
    if (!target->isDeclaration()) add(*target, mode, flow.request().is_required);
    return;
  }
  const std::vector<std::string>& families = library_.describe(call).interface->families;
  for (Function* function : program_.targets) {
    const Interface& interface = *library_.interface(*function);
    const bool is_elsewhere =
        function->isDeclaration() && !interface.rules[half_of(mode)] && !library_.has_derivative(*function);
    if (!is_elsewhere &&
        any_of(interface.families, [&](const std::string& family) { return is_contained(families, family); }))
      add(*function, mode, false);
  }
}

void Demand::add_operations(const Flow& flow) {
  if (none_of(flow.messages(), [&](const CallBase* call) { return may_use_own_operation(*call, flow); })) return;
  LLVMContext& context = program_.module->getContext();
  const FunctionType* type =
      FunctionType::get(Type::getVoidTy(context), SmallVector<Type*>(4, PointerType::getUnqual(context)), false);
  for (Function* function : program_.targets)
    if (function->getFunctionType() == type && !function->isDeclaration())
      add(*function, flow.request().mode == Mode::forward ? Mode::forward : Mode::split, false);
}

void Demand::add(Function& function, Mode mode, bool is_required) {
  if (!added_.insert({&function, half_of(mode)}).second) return;
  const Interface& interface = *library_.interface(function);
  const bool follows_rule = interface.rules[half_of(mode)] != nullptr;
  Function*& thunk = thunks_[{&function, follows_rule}];
  if (!thunk) thunk = create_thunk(function, follows_rule, library_);
  Request request{thunk, mode, detail::all_arguments, interface.name, interface.place, program_.unknown_layout};
  for (const Interface::Parameter& parameter : interface.parameters)
    request.arguments.push_back({parameter.name, parameter.layout});
  if (!interface.object_offset) request.arguments.front().layout = program_.unknown_layout;
  if (interface.object_offset.value_or(0) != 0) request.arguments.front().offset = *interface.object_offset;
  request.exported = &function;
  request.venue = library_.is_for_device() ? Venue::thread : Venue::host;
  request.is_required = is_required;
  program_.requests.push_back(std::move(request));
}

}  // namespace ebb::compiler
