#include "extensions/kokkos/calls.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr ReferenceCounting views{"_ZN6Kokkos4Impl22SharedAllocationRecordIvvE9incrementEPS2_",
                                  "_ZN6Kokkos4Impl22SharedAllocationRecordIvvE9decrementEPS2_",
                                  "_ZN6Kokkos8finalizeEv"};

// Each entry of these lists is a prefix of a name, after "Kokkos::".
constexpr StringLiteral hooks[] = {"Tools::", "Profiling::"};
constexpr StringLiteral bookkeeping[] = {"Impl::SharedAllocationRecord",
                                         "HostSpace::HostSpace",
                                         "CudaSpace::CudaSpace",
                                         "CudaUVMSpace::CudaUVMSpace",
                                         "CudaHostPinnedSpace::CudaHostPinnedSpace",
                                         "Impl::cuda_internal_error_",
                                         "fence",
                                         "is_",
                                         "PerTeam",
                                         "PerThread",
                                         "team_policy_check_",
                                         "show_warnings",
                                         "tune_internals",
                                         "num_threads",
                                         "device_id",
                                         "hwloc::",
                                         "Experimental::RawMemoryAllocationFailure::",
                                         "Impl::PerTeamValue::",
                                         "Impl::PerThreadValue::",
                                         "Impl::safe_throw_",
                                         "Impl::throw_bad_alloc",
                                         "Impl::save_stacktrace",
                                         "Impl::hostspace_fence",
                                         "Impl::host_abort",
                                         "Impl::log_warning",
                                         "Impl::throw_runtime_exception"};
constexpr StringLiteral back_ends[] = {"Serial::",
                                       "OpenMP::",
                                       "Cuda::",
                                       "Impl::serial_",
                                       "Impl::SerialInternal::",
                                       "Impl::OpenMPInternal::",
                                       "Impl::HostThreadTeamData::",
                                       "Impl::HostBarrier::"};

constexpr StringLiteral waits[] = {"Impl::host_thread_yield", "Impl::lock_address_", "Impl::unlock_address_"};

constexpr StringLiteral scratch_areas[] = {"pool_reduce",       "pool_reduce_local", "team_reduce",
                                           "team_reduce_local", "team_shared",       "local_scratch"};

constexpr StringLiteral handles[] = {"Serial::", "OpenMP::", "Cuda::", "Impl::HostSharedPtr<",
                                     "Impl::SharedAllocationTracker::"};

/// Describes an inline member of HostThreadTeamData, which has a thread's scratch memory, share of the work and
/// barriers. Its stores would otherwise count as stores to any memory.
std::optional<Callee> describe_thread_data(StringRef member) {
  CallEffects effects = CallEffects::bookkeeping();
  if (member.contains("_rendezvous") || member == "get_work_stealing_chunk")
    return Callee{.sync = Sync::hidden, .effects = effects};
  if (member == "set_work_partition" || member == "get_work_partition") return Callee{.effects = effects};
  if (!is_contained(scratch_areas, member)) return std::nullopt;
  effects.writes = CallEffects::Scope::nothing;
  effects.gives = CallEffects::Gives::scratch;
  return Callee{.effects = effects};
}

/// On a device, these inline functions ask CUDA about Kokkos's own kernel, and keep the answer in a static variable.
bool asks_for_team_size(StringRef name) {
  return name.starts_with("Impl::TeamPolicyInternal<Kokkos::Cuda") &&
         is_contained({"team_size_max", "team_size_recommended", "team_size_recommended_internal"},
                      name.rsplit("::").second);
}

}  // namespace

bool is_kokkos_allocator(StringRef name) {
  return name == "Kokkos::Impl::make_shared_allocation_record" ||
         (name.starts_with("Kokkos::Impl::ViewMapping<") && name.ends_with("::allocate_shared"));
}

bool makes_record(StringRef name) {
  return name.starts_with("Kokkos::Impl::SharedAllocationRecord") && name.ends_with("::allocate");
}

bool takes_handles(StringRef name) { return name.consume_front("Kokkos::") && starts_with_any(name, handles); }

std::optional<Callee> describe_kokkos(StringRef name, bool is_declaration) {
  if (name == "ebb::detail::support::note_allocation")
    return Callee{.role = Role::allocate, .size_argument = 1, .counting = &views, .noun = "a new Kokkos::View"};
  if (is_kokkos_allocator(name) || makes_record(name)) return Callee{Role::inert};
  if (name.starts_with(counter_prefix)) return Callee{.effects = CallEffects::bookkeeping()};
  if (!name.consume_front("Kokkos::")) return std::nullopt;
  CallEffects counts = CallEffects::bookkeeping();
  constexpr CallEffects scratch = CallEffects::bookkeeping(CallEffects::Gives::anything);
  if (name.contains("::get_label") || asks_for_team_size(name)) return Callee{.effects = counts};
  // This function calls a deleter in Kokkos's library.
  if (name.starts_with("Impl::HostSharedPtr<") && name.ends_with("::cleanup")) return Callee{.effects = scratch};
  if (StringRef member = name; member.consume_front("Impl::HostThreadTeamData::"))
    if (const auto callee = describe_thread_data(member)) return callee;
  if (!is_declaration || name.contains("allocate_tracked")) return std::nullopt;
  if (starts_with_any(name, hooks)) return Callee{Role::inert};
  counts.may_free = name.ends_with("::decrement");
  if (starts_with_any(name, bookkeeping))
    return Callee{
        .counting = counts.may_free ? &views : nullptr, .effects = counts, .noun = "a Kokkos::View that may be freed"};
  if (starts_with_any(name, waits)) return Callee{.sync = Sync::hidden, .effects = counts};
  if (!starts_with_any(name, back_ends)) return std::nullopt;
  const bool may_wait = name.starts_with("Impl::Host");
  return Callee{.sync = may_wait ? Sync::hidden : Sync::none, .effects = scratch};
}

}  // namespace ebb::compiler
