#include "extensions/openmp/model.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "analysis/sync.hpp"
#include "extensions/openmp/normal_form.hpp"
#include "extensions/openmp/task_reductions.hpp"
#include "extensions/openmp/tasks.hpp"
#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// clang-format off
constexpr StringLiteral bookkeeping[] = {
    "__kmpc_global_thread_num", "__kmpc_push_num_threads", "__kmpc_push_proc_bind", "__kmpc_serialized_parallel",
    "__kmpc_end_serialized_parallel", "__kmpc_for_static_", "__kmpc_dispatch_", "__kmpc_single", "__kmpc_end_single",
    "__kmpc_master", "__kmpc_end_master", "__kmpc_masked", "__kmpc_end_masked", "omp_get_", "omp_in_parallel",
    "omp_set_num_threads", "omp_set_dynamic", "omp_set_schedule", "omp_set_max_active_levels", "omp_init_",
    "omp_destroy_", "omp_in_final",
};

constexpr StringLiteral repeatable[] = {
    "__kmpc_global_thread_num", "__kmpc_push_", "__kmpc_for_static_", "__kmpc_single", "__kmpc_end_single",
    "__kmpc_master", "__kmpc_end_master", "__kmpc_masked", "__kmpc_end_masked", "__kmpc_barrier", "omp_get_thread_num",
    "omp_get_num_threads",
};

constexpr StringLiteral acquirers[] = {"__kmpc_critical", "__kmpc_critical_with_hint", "__kmpc_ordered", "omp_set_lock",
                                       "omp_test_lock", "omp_set_nest_lock", "omp_test_nest_lock"};

constexpr StringLiteral releasers[] = {
    "__kmpc_end_critical", "__kmpc_end_ordered", "omp_unset_lock", "omp_unset_nest_lock",
};

/// A thread may run other tasks in these calls. A flush orders the relaxed atomics around it.
constexpr StringLiteral waits[] = {
    "__kmpc_omp_taskwait", "__kmpc_omp_taskwait_deps_51", "__kmpc_omp_wait_deps", "__kmpc_omp_taskyield",
    "__kmpc_taskgroup", "__kmpc_end_taskgroup", "__kmpc_flush",
};
// clang-format on

std::optional<Sync> runtime_sync(StringRef name) {
  if (name == "__kmpc_barrier") return Sync::barrier;
  if (is_listed(acquirers, name)) return Sync::acquires;
  if (is_listed(releasers, name)) return Sync::releases;
  if (is_listed(waits, name)) return Sync::hidden;
  if (is_listed(bookkeeping, name)) return Sync::none;
  return name.starts_with("__kmpc_") || name.starts_with("__tgt_") ? std::optional(Sync::unsupported) : std::nullopt;
}

/// Describes the functions of Ebb's runtime that the normal form calls.
std::optional<Callee> describe_support(StringRef name) {
  if (!name.consume_front("ebb::detail::support::")) return std::nullopt;
  const auto sync = StringSwitch<std::optional<Sync>>(name)
                        .Cases({"before_task", "unlock_atomics"}, Sync::releases)
                        .Cases({"after_task", "lock_atomics"}, Sync::acquires)
                        .Case("count_tasks", Sync::none)
                        .Default(std::nullopt);
  if (!sync) return std::nullopt;
  return Callee{.sync = *sync,
                .needs_team = true,
                .effects = CallEffects::bookkeeping(CallEffects::Gives::nothing),
                .noun = "a task, or an atomic operation"};
}

/// Without a team, no other thread can reach memory that the function keeps to itself.
bool make_private_atomics_plain(const Activity& activity, ArrayRef<Refusal> refusals) {
  const Flow& flow = activity.flow();
  if (refusals.empty() || flow.request().is_on_device()) return false;
  const auto atomics = active_atomics(activity, refusals, [&](const Instruction& atomic) {
    return all_of(flow.targets(*atomic.getOperand(isa<StoreInst>(atomic) ? 1 : 0)), [&](const Target& target) {
      return flow.memory()[target.object].is_internal() && !flow.memory()[target.object].is_shared();
    });
  });
  for (Instruction* atomic : atomics) make_plain(*atomic);
  return !atomics.empty();
}

class OpenMpModel : public LibraryModel {
 public:
  [[nodiscard]] std::optional<Callee> describe(const Symbol& symbol, const Library&) const override {
    const StringRef name = symbol.name;
    if (const auto support = describe_support(name)) return support;
    const auto sync = runtime_sync(name);
    if (!symbol.is_c_declaration() || !(sync || name.starts_with("omp_set_"))) return std::nullopt;
    Callee callee{.sync = sync.value_or(Sync::none),
                  .needs_team = name.starts_with("__kmpc_"),
                  .is_for_next_fork = name.starts_with("__kmpc_push_"),
                  .changes_teams = name.starts_with("omp_set_"),
                  .effects = sync ? CallEffects::bookkeeping() : CallEffects(),
                  .noun = "a lock, or a change to OpenMP's settings"};
    callee.effects.is_repeatable = is_listed(repeatable, name);
    return callee;
  }

  bool normalise(CallBase& call, const Library& library) const override {
    return normalise_task(call, library) || normalise_task_reduction(call, library) || normalise_openmp(call);
  }

  /// Atomic sums commute. But once any other atomic touches an active number, all atomics need an order, so each is put
  /// in a critical section.
  [[nodiscard]] bool rewrite(const Activity& activity, ArrayRef<Refusal> refusals) const override {
    if (!activity.flow().has_teams()) return make_private_atomics_plain(activity, refusals);
    const auto atomics = active_atomics(activity, refusals, [](const Instruction&) { return true; });
    const Function* lock = activity.flow().library().support("lock_atomics");
    // The hardware cannot join the sets of a sparsity pattern.
    bool needs_order = activity.flow().request().carried == Carried::pattern;
    needs_order |= any_of(atomics, [](const Instruction* atomic) { return !is_atomic_sum(*atomic); });
    activity.flow().for_each_instruction([&](const Instruction& instruction) {
      needs_order |= isa<CallBase>(instruction) && cast<CallBase>(instruction).getCalledOperand() == lock;
    });
    if (!needs_order) return false;
    for (Instruction* atomic : atomics) lock_around(*atomic, activity.flow().library());
    return !atomics.empty();
  }
};

}  // namespace

std::unique_ptr<LibraryModel> openmp_model() { return std::make_unique<OpenMpModel>(); }

}  // namespace ebb::compiler
