#include "extensions/threads/model.hpp"

#include "extensions/threads/calls.hpp"
#include "extensions/threads/normal_form.hpp"
#include "extensions/threads/refusals.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A root costs the function its checkpoints. So threads stay opaque until a number is found to pass through one.
bool expand_threads(const Flow& flow, ArrayRef<Refusal> refusals) {
  const auto is_of_thread = [&](const Refusal& refusal) {
    const Instruction& at = *refusal.instruction;
    const auto* call = dyn_cast<CallBase>(&at);
    return call ? starts_or_joins(at) || flow.library().describe(*call).awaits_argument
                : at.isAtomic() || at.isVolatile();
  };
  if (!flow.has_root() && none_of(refusals, is_of_thread)) return false;
  SmallVector<CallBase*> calls;
  for (const Function* function : flow.functions())
    for (Instruction* instruction : flow.body(*function))
      if (starts_or_joins(*instruction)) calls.push_back(cast<CallBase>(instruction));
  if (!flow.has_root() && all_of(calls, [](const CallBase* call) { return joins(*call); })) return false;
  for (CallBase* call : calls) expand_thread_call(*call, flow);
  return !calls.empty();
}

/// An inner derivative may have a root for its own threads. A task needs none if an OpenMP region is around it.
bool lacks_root(const Flow& flow) {
  SetVector<const Function*> functions;
  functions.insert(flow.request().thunk);
  for (std::size_t next = 0; next < functions.size(); ++next)
    for (const Instruction* instruction : flow.body(*functions[next])) {
      const auto* call = dyn_cast<CallBase>(instruction);
      if (!call) continue;
      const Callee callee = flow.library().describe(*call);
      const Function* body = callee.role == Role::body ? call->getCalledFunction() : nullptr;
      if (callee.needs_root || (body && is_job(*body) && flow.outside_regions().contains(functions[next]))) return true;
      if (body && !is_root(body)) functions.insert(body);
    }
  return false;
}

class ThreadsModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    return describe_threads(symbol);
  }

  [[nodiscard]] std::optional<Advice> advise(const Function& function) const override {
    if (!starts_with_any(function.getName(), {"_ZNSt6thread", "pthread_join", "thrd_"})) return std::nullopt;
    return Advice{"Ebb cannot follow derivatives into a thread that the function did not start",
                  "start and join that thread in this function, with std::thread or pthread_create"};
  }

  [[nodiscard]] bool rewrite(const Activity& activity, ArrayRef<Refusal> refusals) const override {
    const Flow& flow = activity.flow();
    if (flow.request().is_on_device()) return false;
    if (expand_threads(flow, refusals)) return true;
    if (!lacks_root(flow)) return false;
    add_root(*flow.request().thunk);
    return true;
  }

  void check(const Activity& activity, std::vector<Refusal>& refusals) const override {
    check_threads(activity, refusals);
  }
};

}  // namespace

std::unique_ptr<LibraryModel> threads_model() { return std::make_unique<ThreadsModel>(); }

}  // namespace ebb::compiler
