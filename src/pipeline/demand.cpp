#include "pipeline/demand.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include "analysis/separate_calls.hpp"
#include "ir/compatibility.hpp"
#include "prepare/adaptors.hpp"

using namespace llvm;

namespace ebb::compiler {

void Demand::add_marked() {
  const auto is_wanted = [&](const Function& function) {
    return !function.isDeclarationForLinker() &&
           (!library_.is_for_device() || (program_.is_relocatable && function.hasExternalLinkage()));
  };
  for (Function* function : program_.targets) {
    const Interface& interface = *library_.interface(*function);
    if (!is_wanted(*function)) continue;
    for (const Mode mode : {Mode::forward, Mode::split})
      if (interface.is_marked[half_of(mode)]) add(*function, mode, true);
    if (library_.is_for_device()) continue;
    if (interface.is_marked[half_of(Mode::forward)]) add(*function, detail::pattern_export, false);
    if (interface.is_marked_twice) add(*function, detail::twice_export, true);
  }
}

SmallVector<Function*> Demand::targets_of(Value& target, const Interface& called, Mode export_mode) const {
  if (auto* named = dyn_cast<Function>(&target); named && library_.interface(*named))
    return SmallVector<Function*>(named->isDeclaration() ? 0 : 1, named);
  return filter_to_vector(program_.targets, [&](const Function* function) {
    const Interface& interface = *library_.interface(*function);
    const bool is_elsewhere =
        function->isDeclaration() && !interface.rules[rule_for(export_mode)] && !library_.has_derivative(*function);
    return !is_elsewhere &&
           any_of(interface.families, [&](const std::string& family) { return is_contained(called.families, family); });
  });
}

void Demand::add_callees(const Flow& flow) {
  for (const CallBase* call : flow.active_separate_calls()) add_targets_of(*call, flow);
  add_operations(flow);
}

void Demand::add_targets_of(const CallBase& call, const Flow& flow) {
  if (rule_of(call, flow)) return;
  const Mode mode = flow.request().export_mode();
  Value& target = *call.getArgOperand(0);
  for (Function* function : targets_of(target, *library_.describe(call).interface, mode))
    add(*function, mode, function == &target && flow.request().is_required);
}

void Demand::add_operations(const Flow& flow) {
  const auto may_use_own_operation = [&](const CallBase* call) {
    const auto position = library_.describe(*call).message->operation;
    return position && !isa<Constant>(call->getArgOperand(*position));  // A predefined one is a constant.
  };
  if (none_of(flow.messages(), may_use_own_operation)) return;
  LLVMContext& context = program_.module->getContext();
  const FunctionType* type =
      FunctionType::get(Type::getVoidTy(context), SmallVector<Type*>(4, PointerType::getUnqual(context)), false);
  for (Function* function : program_.targets)
    if (function->getFunctionType() == type && !function->isDeclaration())
      add(*function, flow.request().export_mode(), false);
}

void Demand::add(Function& function, Mode export_mode, bool is_required) {
  if (!added_.insert({&function, export_mode}).second) return;
  program_.requests.emplace_back(request_for(function, export_mode)).is_required = is_required;
}

Request Demand::request_for(Function& function, Mode export_mode) {
  const Interface& interface = *library_.interface(function);
  const bool follows_rule = interface.rules[rule_for(export_mode)] != nullptr;
  Function*& thunk = thunks_[{&function, follows_rule}];
  if (!thunk) thunk = create_thunk(function, follows_rule, library_);
  Request request{thunk,
                  export_mode == Mode::split ? Mode::split : Mode::forward,
                  detail::all_arguments,
                  interface.name,
                  interface.place,
                  program_.unknown_layout};
  for (const auto [index, parameter] : enumerate(interface.parameters))
    request.arguments.push_back({.name = parameter.name,
                                 .layout = parameter.layout,
                                 .is_read_only = parameter.writes == Interface::Writes::nothing,
                                 .is_result = interface.is_result(index)});
  if (!interface.object_offset) request.arguments.front().layout = program_.unknown_layout;
  if (interface.object_offset.value_or(0) != 0) request.arguments.front().offset = *interface.object_offset;
  request.exported = &function;
  request.runs_on = library_.is_for_device() ? RunsOn::thread : RunsOn::host;
  request.carried = export_mode == detail::pattern_export ? Carried::pattern : Carried::number;
  request.is_nested = export_mode == detail::twice_export;
  return request;
}

}  // namespace ebb::compiler
