#include "extensions/kokkos/teams.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral rendezvous_attribute = "ebb-team-rendezvous";
constexpr StringLiteral team_maker = "_ZN6Kokkos4Impl18HostThreadTeamData13organize_teamEi";

}  // namespace

void mark_rendezvous(CallBase& call, StringRef callee) {
  if (callee == "Kokkos::Impl::HostThreadTeamData::team_rendezvous" &&
      demangled(call.getFunction()->getName()).name.starts_with("Kokkos::Impl::HostThreadTeamMember<Kokkos::OpenMP>::"))
    call.addFnAttr(Attribute::get(call.getContext(), rendezvous_attribute));
}

SmallVector<const Instruction*> rendezvous_of_outer_team(const Flow& flow) {
  SmallVector<const Instruction*> found;
  bool makes_team = false;
  flow.for_each_instruction([&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call) return;
    if (call->hasFnAttr(rendezvous_attribute)) found.push_back(call);
    makes_team |= call->getCalledOperand()->getName() == team_maker;
  });
  if (makes_team) found.clear();
  return found;
}

}  // namespace ebb::compiler
