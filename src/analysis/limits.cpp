#include "analysis/limits.hpp"

#include "analysis/refuser.hpp"
#include "analysis/separate_calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral forward_remedy = "use ebb::hvp or ebb::hessian, or make the inner derivative a forward one";

class LimitChecker : Refuser {
 public:
  LimitChecker(const Activity& activity, std::vector<Refusal>& refusals)
      : Refuser(activity.flow(), refusals), activity_(activity), request_(flow_.request()) {}

  void run() {
    if (request_.is_nested && !request_.exported && activity_.paired() != 0)
      refuse(*request_.thunk->getEntryBlock().getTerminator(),
             "cannot take a second derivative of a function that reshapes an argument or its result, or whose argument "
             "holds a node-based container",
             "give it arrays or vectors that keep their size");
    flow_.for_each_instruction([&](const Instruction& instruction) { check(instruction); });
  }

 private:
  void refuse_construct(const Instruction& at, StringRef construct) {
    if (request_.is_text)
      return refuse(at, "cannot write the derivative of " + construct.str() + " as C++",
                    "use the compiled derivative, and --explain to see what it does");
    if (request_.is_nested)
      return refuse(at, "cannot take a second derivative of " + construct.str(), "call serial code on the host here");
    if (request_.carried == Carried::pattern)
      return refuse(at, "cannot find the sparsity pattern of " + construct.str(),
                    "call serial code on the host here, or use ebb::jacobian");
    if (request_.carried == Carried::errors)
      return refuse(at, "cannot estimate the rounding error of " + construct.str(),
                    "call serial code on the host here");
    refuse(at, "cannot carry several lanes through " + construct.str(),
           "take one direction at a time, as ebb::jacobian does here");
  }

  void check(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Function* region = called_region(instruction);
    if (region && activity_.is_active(*region) && !is_job(*region)) check_region(instruction, *region);
    // The library's own check says which messages have second derivatives and sparsity patterns.
    if (flow_.messages().contains(call) &&
        ((!request_.is_nested && request_.carried != Carried::pattern) || request_.is_text))
      refuse_construct(instruction, flow_.library().describe(*call).noun.str());
    if (call && flow_.library().describe(*call).is_on_device) refuse_construct(instruction, "device memory");
    if (is_atomic_sum(instruction) && !request_.is_nested && !activity_.traffic(instruction).empty())
      refuse_construct(instruction, "an atomic sum");
    if (flow_.active_separate_calls().contains(call)) check_separate_call(*call);
    const auto is_extended = [](const Slot& slot) { return slot.kind == Kind::extended_precision; };
    if (request_.width > 1 && any_of(activity_.slots(instruction), is_extended))
      refuse_construct(instruction, "a long double");
  }

  /// In forward mode with one direction, the derivative of a region is just another region.
  void check_region(const Instruction& call, const Function& region) {
    const StringRef noun = is_root(&region) ? "a function that starts threads or tasks" : "a parallel region";
    if (request_.is_text || request_.width > 1 || request_.carried == Carried::errors) {
      refuse_construct(call, noun);
    } else if (request_.mode != Mode::forward) {
      refuse(call, "cannot differentiate the gradient of " + noun.str(), forward_remedy);
    }
  }

  void check_separate_call(const CallBase& call) {
    if (request_.is_nested && flow_.in_regions().contains(call.getFunction()))
      return refuse_construct(call, "a rule, an exported derivative or an unknown target on several threads");
    if (request_.width > 1 || request_.is_text)
      return refuse_construct(call, "a rule, an exported derivative or an unknown target");
    const Interface& interface = *flow_.library().describe(call).interface;
    const std::size_t half = half_of(request_.mode);
    if (interface.has_rule() && !interface.rules[pattern_rule]) return refuse_construct(call, "a kernel");
    const auto* target = dyn_cast<Function>(call.getArgOperand(0));
    if (!request_.is_nested || interface.rules[half] || !target || !target->isDeclaration()) return;
    const std::string opening = "cannot take a second derivative of the call to '" + readable_name(*target) + "': ";
    if (!interface.is_marked_twice) {
      refuse(call, opening + "its body is not in this file", "mark its declaration EBB_TWICE_DIFFERENTIABLE");
    } else if (request_.mode != Mode::forward) {
      refuse(call, opening + "its body is not in this file, and the inner derivative is in reverse mode",
             forward_remedy);
    }
  }

  const Activity& activity_;
  const Request& request_;
};

}  // namespace

std::vector<Refusal> find_limits(const Activity& activity) {
  const Request& request = activity.flow().request();
  std::vector<Refusal> refusals;
  if (request.is_nested || request.is_text || request.carried != Carried::number)
    LimitChecker(activity, refusals).run();
  return refusals;
}

}  // namespace ebb::compiler
