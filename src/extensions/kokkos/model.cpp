#include "extensions/kokkos/model.hpp"

#include <llvm/Support/Path.h>

#include "analysis/aliasing.hpp"
#include "analysis/refuser.hpp"
#include "analysis/sync.hpp"
#include "extensions/kokkos/allocations.hpp"
#include "extensions/kokkos/atomics.hpp"
#include "extensions/kokkos/calls.hpp"
#include "extensions/kokkos/device.hpp"
#include "extensions/kokkos/normal_form.hpp"
#include "extensions/kokkos/teams.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool is_in_kokkos(const Instruction& instruction) {
  return any_of(places_of(instruction), [](const Place& place) {
    return sys::path::filename(place.file).starts_with("Kokkos_") || StringRef(place.file).contains("/desul/");
  });
}

bool is_in_cuda_back_end(const Refusal& refusal) {
  const auto* call = dyn_cast_or_null<CallBase>(refusal.instruction);
  if (!call || !call->getCalledFunction()) return false;
  const std::string name = demangled(call->getCalledFunction()->getName()).name;
  if (StringRef(name).starts_with("Kokkos::")) return StringRef(name).contains_insensitive("cuda");
  return name == "cudaLaunchKernel" && is_in_kokkos(*call);
}

/// A dispatch on a device that has no stand-in makes a dozen calls that have no derivative, and one error stands for
/// them all.
void explain_cuda(std::vector<Refusal>& refusals) {
  const auto first = find_if(refusals, is_in_cuda_back_end);
  if (first == refusals.end()) return;
  Refusal only = *first;
  only.problem = "cannot differentiate this use of Kokkos's CUDA back end";
  only.detail.clear();
  only.remedy =
      "include <ebb/kokkos.hpp> under Kokkos 4.6 or later, and dispatch with a RangePolicy, an MDRangePolicy or a "
      "TeamPolicy; or keep the views in Kokkos::HostSpace and dispatch on Kokkos::DefaultHostExecutionSpace";
  refusals = {only};
}

/// The derivatives of such a functor would be kept by address, where a kernel cannot reach them.
bool has_irregular_functor(const CallBase& call, const Flow& flow) {
  if (!flow.active_separate_calls().contains(&call)) return false;
  const Interface& kernel = *flow.library().describe(call).interface;
  return StringRef(kernel.name).starts_with("ebb::detail::kokkos::") && !kernel.parameters.front().layout->is_regular;
}

struct KokkosChecker : Refuser {
  KokkosChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void run() {
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (const auto fault = call ? allocation_fault(*call) : std::nullopt)
        refuse(instruction, fault->reason.str(), fault->remedy);
      if (call && has_irregular_functor(*call, flow_))
        refuse(instruction,
               "cannot differentiate a dispatch on a device whose functor holds a union, a node-based container, or a "
               "pointer to void or to a base class",
               "give the functor only the views, numbers and typed pointers that it uses");
      if (may_lose_update(instruction, flow_))
        refuse(instruction, "cannot differentiate this atomic update of a number on several threads",
               "use Kokkos::atomic_add for a sum, or parallel_reduce with a reducer such as Kokkos::Prod");
    });
    for (const Instruction* call : rendezvous_of_outer_team(flow_))
      refuse(*call,
             "cannot differentiate a barrier or a collective of a Kokkos team that was made outside the function",
             "differentiate the function that dispatches the TeamPolicy");
  }
};

class KokkosModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    return describe_kokkos(symbol.name, symbol.function.isDeclaration());
  }

  /// Each dispatch sets a private flag, which would otherwise count as a store to any array of integers.
  void start(Program& program, const Library&) override {
    constexpr StringLiteral tracking = "_ZN6Kokkos4Impl22SharedAllocationRecordIvvE18t_tracking_enabledE";
    if (GlobalVariable* flag = program.module->getNamedGlobal(tracking)) flag->addAttribute(unaliased_attribute);
  }

  bool normalise(CallBase& call, const Library& library) const override {
    if (library.is_for_device()) return expand_kokkos_on_device(call);
    open_exchange_loop(call);
    return expand_kokkos(call, library);
  }

  /// Without a team, a dispatch that Ebb accepts has only one thread. Kokkos's atomics can then be plain instructions.
  [[nodiscard]] bool rewrite(const Activity& activity, ArrayRef<Refusal> refusals) const override {
    if (activity.flow().has_teams() || activity.flow().request().is_on_device()) return false;
    const auto atomics = active_atomics(activity, refusals, is_in_kokkos);
    if (all_of(atomics, [](const Instruction* atomic) { return is_atomic_sum(*atomic); })) return false;
    for (Instruction* atomic : atomics) make_plain(*atomic);
    return true;
  }

  void check(const Activity& activity, std::vector<Refusal>& refusals) const override {
    KokkosChecker(activity.flow(), refusals).run();
    explain_cuda(refusals);
  }
};

}  // namespace

std::unique_ptr<LibraryModel> kokkos_model() { return std::make_unique<KokkosModel>(); }

}  // namespace ebb::compiler
