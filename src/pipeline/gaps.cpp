#include "pipeline/gaps.hpp"

#include "analysis/separate_calls.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

void note_gaps(const Analysis& analysis, Compilation& compilation) {
  const Flow& flow = *analysis.flow;
  const Library& library = compilation.library;
  const auto want = [&](const Value& target, const Interface* interface) {
    const auto* function = dyn_cast<Function>(&target);
    if (function && (library.has_model(*function) || (!function->isDeclaration() && !function->isInterposable())))
      return;
    ++compilation.gaps;
    if (function) compilation.outcome.wanted_symbols.insert(function->getName().str());
    if (!function && interface) insert_all(compilation.outcome.wanted_families, interface->families);
  };
  flow.for_each_instruction([&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call) return;
    const Callee callee = library.describe(*call);
    if (callee.role == Role::opaque && isa<Function>(call->getCalledOperand()))
      want(*call->getCalledOperand(), nullptr);
    if (callee.role == Role::separate && !rule_of(*call, flow) &&
        (isa<Function>(call->getArgOperand(0)) || flow.active_separate_calls().contains(call)))
      want(*call->getArgOperand(0), callee.interface);
  });
}

bool wait_for_link(const Request& request, bool has_fallback, Compilation& compilation) {
  if (!compilation.options.may_wait ||
      (request.exported && !is_contained(compilation.library.interface(*request.exported)->is_marked, true)))
    return false;
  const StringRef symbol = (request.exported ? request.exported : request.thunk)->getName();
  std::vector<Waiting>& waiting = compilation.outcome.waiting;
  // The modes of one marked function wait together.
  const auto known = find_if(waiting, [&](const Waiting& other) { return other.symbol == symbol; });
  if (known == waiting.end()) {
    waiting.push_back({symbol.str(), request.exported != nullptr, has_fallback});
  } else {
    known->has_fallback &= has_fallback;
  }
  return true;
}

std::vector<Waiting> all_waiting(const Program& program) {
  std::vector<Waiting> waiting;
  waiting.reserve(program.requests.size());
  for (const Request& request : program.requests) waiting.push_back({request.thunk->getName().str()});
  for (const Function* target : program.targets)
    if (!target->isDeclarationForLinker() && is_contained(program.interface_of(*target)->is_marked, true))
      waiting.push_back({target->getName().str(), true});
  return waiting;
}

}  // namespace ebb::compiler
