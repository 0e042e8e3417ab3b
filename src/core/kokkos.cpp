#include "core/kokkos.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// Each is the start of a name, after "Kokkos::".
constexpr StringLiteral hooks[] = {"Tools::", "Profiling::"};
constexpr StringLiteral bookkeeping[] = {"Impl::SharedAllocationRecord",
                                         "HostSpace::HostSpace",
                                         "fence",
                                         "is_",
                                         "PerTeam",
                                         "PerThread",
                                         "Impl::hostspace_fence",
                                         "Impl::host_abort",
                                         "Impl::log_warning",
                                         "Impl::throw_runtime_exception"};
constexpr StringLiteral back_ends[] = {"Serial::",
                                       "OpenMP::",
                                       "Impl::serial_",
                                       "Impl::SerialInternal::",
                                       "Impl::OpenMPInternal::",
                                       "Impl::HostThreadTeamData::",
                                       "Impl::HostBarrier::"};

constexpr StringLiteral handles[] = {"Serial::", "OpenMP::", "Impl::HostSharedPtr<", "Impl::SharedAllocationTracker::"};

}  // namespace

bool is_kokkos_allocation(StringRef name) {
  return name.starts_with("Kokkos::Impl::ViewMapping<") && name.ends_with("::allocate_shared");
}

bool takes_handles(StringRef name) { return name.consume_front("Kokkos::") && starts_with_any(name, handles); }

std::optional<Callee> describe_kokkos(StringRef name, bool is_declaration) {
  if (name == "ebb::detail::support::note_allocation")
    return Callee{.role = Role::allocate, .size_argument = 1, .is_freed_unseen = true};
  if (is_kokkos_allocation(name)) return Callee{Role::inert};
  if (!name.consume_front("Kokkos::")) return std::nullopt;
  if (name.contains("::get_label")) return Callee{.role = Role::text, .is_sink = true};
  if (name.starts_with("Impl::HostSharedPtr<") && name.ends_with("::cleanup"))  // it calls a deleter in the library
    return Callee{.role = Role::text, .is_sink = true, .leads_to_scratch = true};
  if (!is_declaration || name.contains("allocate_tracked")) return std::nullopt;
  if (starts_with_any(name, hooks)) return Callee{Role::inert};
  if (starts_with_any(name, bookkeeping))
    return Callee{.role = Role::text, .is_sink = true, .may_free = name.ends_with("::decrement")};
  if (!starts_with_any(name, back_ends)) return std::nullopt;
  const bool may_wait = name.starts_with("Impl::Host");
  return Callee{
      .role = Role::text, .is_sink = true, .leads_to_scratch = true, .sync = may_wait ? Sync::hidden : Sync::none};
}

}  // namespace ebb::compiler
