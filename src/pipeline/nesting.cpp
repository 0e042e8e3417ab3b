#include "pipeline/nesting.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>

#include "analysis/limits.hpp"
#include "ir/call_graph.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "nested/dispatch.hpp"
#include "nested/ordinary.hpp"
#include "pipeline/gaps.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

Constant* value_of(Part part, const Exported& facts, Module& module) {
  IRBuilder<> constants(module.getContext());
  const auto number = [&](std::uint64_t value) {
    return ConstantExpr::getIntToPtr(constants.getInt64(value), constants.getPtrTy());
  };
  switch (part) {
    case Part::entry:
      return facts.entry;
    case Part::propagate:
      return facts.propagate;
    case Part::written:
      return number(facts.written);
    case Part::paired:
      return number(facts.paired);
    case Part::single:
    case Part::alone:
      return number(0);
    case Part::lanes:
      return number(1);
    default:
      return constants.CreateGlobalString(short_text(facts.request->place), "ebb.place", 0, &module);
  }
}

}  // namespace

SmallVector<CallInst*> Nesting::markers_behind(Function& start) const {
  const Function* marker = program_.module->getFunction(generated_marker);
  SmallVector<CallInst*> markers;
  if (!marker) return markers;

  // The thunk that a marker names is not part of this derivative, so the walk does not follow markers.
  SetVector<Constant*> named;
  named.insert(&start);
  for (std::size_t next = 0; next < named.size(); ++next) {
    auto* function = dyn_cast<Function>(named[next]);
    if (!function) add_named(*named[next], named);
    if (!function || function->hasFnAttribute(constant_attribute)) continue;
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallInst>(&instruction);
      call && call->getCalledOperand() == marker ? markers.push_back(call) : add_named(instruction, named);
    }
  }
  return markers;
}

/// If both an inner request and the outer one are refused, the inner refusal is the cause, and so it is reported.
Analysis Nesting::analyse_outer(const Request& request) {
  std::vector<Refusal> inner = resolve(*request.thunk);
  Analysis analysis = analyse(request, compilation_);
  compilation_.print(*analysis.activity);
  note_gaps(analysis, compilation_);
  for (Refusal& refusal : inner) refusal.request = &request;
  if (!analysis.refusals.empty() && !inner.empty()) analysis.refusals = std::move(inner);
  return analysis;
}

bool Nesting::is_under_way(const CallInst& marker) const { return under_way_.contains(marker.getArgOperand(0)); }

std::vector<Refusal> Nesting::resolve(Function& thunk) {
  std::vector<Refusal> left;
  if (library_.is_for_device()) return left;
  // Deriving one request may resolve others.
  for (const WeakVH& handle : to_vector_of<WeakVH>(markers_behind(thunk))) {
    auto* marker = cast_or_null<CallInst>(handle);
    if (!marker || is_under_way(*marker)) continue;
    const Request& written =
        *find_if(program_.requests, [&](const Request& request) { return request.thunk == marker->getArgOperand(0); });
    if (written.is_on_device() || !is_contained({Carried::number, Carried::lanes_or_number}, written.carried)) continue;
    const auto part = static_cast<Part>(cast<ConstantInt>(marker->getArgOperand(3))->getZExtValue());
    const Derived& derived = derive(written);
    append_range(left, derived.refusals);
    if (derived.functions.empty() || !handle) continue;
    marker->replaceAllUsesWith(value_of(part, derived.facts, *program_.module));
    marker->eraseFromParent();
  }
  return left;
}

const Derived& Nesting::derive(const Request& request) {
  const auto [entry, is_new] = derived_.try_emplace({request.thunk, request.mode});
  Derived& derived = entry->second;
  if (derived.has_gaps) ++compilation_.gaps;
  if (!is_new) return derived;
  const unsigned earlier_gaps = compilation_.gaps;
  Request nested = request;
  nested.is_nested = true;
  nested.carried = Carried::number;
  nested.width = 1;
  nested.is_text = false;
  nested.traps_nan = false;
  nested.remarks = nullptr;
  under_way_.insert(request.thunk);
  const Request& inner = compilation_.keep(std::move(nested));
  auto [flow, activity, refusals] = analyse_outer(inner);
  derived.refusals = refusals.empty() ? find_limits(*activity) : refusals;
  if (derived.refusals.empty() && compilation_.inspect("prepare", flow->functions(), inner))
    derived = transform(*activity, compilation_);
  for (Function* function : derived.functions)
    make_ordinary(*function, flow->has_teams(), library_, compilation_.preparer);
  for (Function* function : derived.functions) define_dispatchers(*function);
  under_way_.erase(request.thunk);
  derived.has_gaps = compilation_.gaps > earlier_gaps;
  return derived;
}

void Nesting::define_dispatchers(Function& function) {
  for (const Instruction& instruction : instructions(function)) {
    const std::optional<Dispatcher> dispatcher = undefined_dispatcher(instruction);
    if (!dispatcher) continue;
    const auto& call = cast<CallBase>(instruction);
    const Mode mode = dispatcher->propagate ? Mode::split : Mode::forward;
    const Interface& called = *library_.adapted(*cast<Function>(call.getArgOperand(Dispatcher::adaptor)));
    SmallVector<Exported> targets;
    for (Function* target : demand_.targets_of(*call.getArgOperand(Dispatcher::target), called, mode)) {
      const auto waits = [&](const CallInst* marker) { return is_under_way(*marker); };
      if (called.rules[rule_for(mode)] || library_.interface(*target)->parameters.size() != called.parameters.size() ||
          any_of(markers_behind(*target), waits))
        continue;
      if (const Derived& derived = derive(demand_.request_for(*target, mode)); !derived.functions.empty())
        targets.push_back(derived.facts);
    }
    define_dispatcher(*dispatcher, call, targets, program_, library_);
    make_ordinary(*dispatcher->entry, false, library_, compilation_.preparer);
  }
}

}  // namespace ebb::compiler
