#include "extensions/kokkos/model.hpp"

#include <llvm/Support/Path.h>

#include "analysis/aliasing.hpp"
#include "analysis/refuser.hpp"
#include "analysis/sync.hpp"
#include "extensions/kokkos/allocations.hpp"
#include "extensions/kokkos/calls.hpp"
#include "extensions/kokkos/normal_form.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool is_in_kokkos(const Instruction& instruction) {
  return any_of(places_of(instruction),
                [](const Place& place) { return sys::path::filename(place.file).starts_with("Kokkos_"); });
}

struct ViewChecker : Refuser {
  ViewChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void run() {
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (const auto fault = call ? allocation_fault(*call) : std::nullopt)
        refuse(instruction, fault->reason.str(), fault->remedy);
    });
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
    return !library.is_for_device() && expand_kokkos(call, library);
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
    ViewChecker(activity.flow(), refusals).run();
  }
};

}  // namespace

std::unique_ptr<LibraryModel> kokkos_model() { return std::make_unique<KokkosModel>(); }

}  // namespace ebb::compiler
