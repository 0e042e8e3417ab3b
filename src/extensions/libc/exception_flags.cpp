#include "extensions/libc/exception_flags.hpp"

#include "analysis/refuser.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class FlagChecker : Refuser {
 public:
  FlagChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void check(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (call && call->getCalledOperand()->getName() == "fetestexcept" && !call->use_empty())
      refuse(*call, "cannot differentiate a test of the floating-point exception flags, which a derivative changes",
             "test the numbers themselves, as with std::isfinite, or test the flags outside the derivative");
  }
};

}  // namespace

void check_exception_flags(const Flow& flow, std::vector<Refusal>& refusals) {
  FlagChecker checker(flow, refusals);
  flow.for_each_instruction([&](const Instruction& instruction) { checker.check(instruction); });
}

}  // namespace ebb::compiler
