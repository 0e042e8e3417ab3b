#include "extensions/threads/refusals.hpp"

#include <llvm/IR/InstIterator.h>

#include "analysis/refuser.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral join_remedy =
    "join it before the function returns, or start it in a function marked EBB_CONSTANT if it needs no derivative";

class ThreadChecker : Refuser {
 public:
  ThreadChecker(const Activity& activity, std::vector<Refusal>& refusals)
      : Refuser(activity.flow(), refusals), activity_(activity) {}

  void run() {
    const auto starts = calls_of({"after_thread", "after_std_thread"});
    if (starts.empty()) return;
    if (!check_endings() && calls_of({"join_thread", "join_std_thread"}).empty())
      refuse(*starts.front(), "cannot differentiate a thread that the function does not join", join_remedy);
    check_results();
    check_thread_locals();
  }

 private:
  [[nodiscard]] SmallVector<const CallBase*> calls_of(ArrayRef<StringRef> support) const {
    SmallVector<const CallBase*> found;
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call &&
          any_of(support, [&](StringRef one) { return flow_.library().support(one) == call->getCalledOperand(); }))
        found.push_back(call);
    });
    return found;
  }

  /// The analysis leaves out code that cannot return, such as the way to a `pthread_exit`, so this check walks all
  /// code. Returns whether it has refused a call.
  bool check_endings() {
    bool has_refused = false;
    SetVector<const Function*> functions(flow_.functions().begin(), flow_.functions().end());
    for (std::size_t next = 0; next < functions.size(); ++next)
      for (const Instruction& instruction : instructions(functions[next])) {
        const auto* call = dyn_cast<CallBase>(&instruction);
        if (!call) continue;
        if (flow_.library().role(*call) == Role::body) functions.insert(call->getCalledFunction());
        const StringRef name = call->getCalledOperand()->getName();
        if (is_contained({"pthread_exit", "pthread_cancel"}, name)) {
          refuse(*call, "cannot differentiate a thread that ends by '" + name.str() + "' here",
                 "return from the thread's function instead");
        } else if (is_contained({"pthread_detach", "_ZNSt6thread6detachEv"}, name)) {
          refuse(*call, "cannot differentiate a detached thread", join_remedy);
        } else {
          continue;
        }
        has_refused = true;
      }
    return has_refused;
  }

  void check_results() {
    const auto returns_address = [&](const CallBase* leave) {
      return !flow_.targets(*leave->getArgOperand(0)).empty();
    };
    if (none_of(calls_of({"leave_result"}), returns_address)) return;
    for (const CallBase* join : calls_of({"join_thread"}))
      if (!isa<ConstantPointerNull>(join->getArgOperand(1)))
        refuse(*join, "cannot follow the pointer that a thread returns to 'pthread_join'",
               "let the thread store its result through its argument, and pass NULL here");
  }

  /// A new thread may get the variables of one that has ended, whose derivatives are still in the table of shadows.
  void check_thread_locals() {
    const auto is_thread_local = [&](const Target& target) {
      const auto* global = dyn_cast_or_null<GlobalValue>(memory_[target.object].site);
      return global && global->isThreadLocal();
    };
    for (const Function* function : flow_.in_regions())
      for (const Instruction* instruction : flow_.body(*function))
        for (const Activity::Traffic& access : activity_.traffic(*instruction))
          if (access.writes && access.has_numbers && any_of(flow_.targets(*access.address), is_thread_local))
            return refuse(*instruction,
                          "cannot differentiate a thread_local variable in a function that starts threads",
                          "make it a local variable of the thread's function");
  }

  const Activity& activity_;
};

}  // namespace

void check_threads(const Activity& activity, std::vector<Refusal>& refusals) {
  ThreadChecker(activity, refusals).run();
}

}  // namespace ebb::compiler
