// The wrappers of the calls that make, use and synchronise windows. Barriers are among them, since they order the
// accesses to shared memory.
#include "mpi/blocking.hpp"
#include "mpi/compiled.hpp"
#include "mpi/uncovered.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

WindowLog* live_window_log() { return Log::live() ? Log::live()->windows() : nullptr; }

/// Returns nothing for a call that cannot affect a derivative.
std::optional<RemoteAccess::Kind> kind_of_access(const Call& call, const Operand& here, const Log& log) {
  using Kind = RemoteAccess::Kind;
  const Shape& shape = *here.region.shape;
  const bool gets = call.op == MPI_NO_OP;
  if (here.region.bytes() == 0 || (gets && !here.bindings && log.trusts_opaque_code())) return std::nullopt;
  const bool is_followed = !shape.problem && !shape.has_raw_bytes && shape.numbers > 0;
  if (is_followed && gets && here.bindings) return Kind::get;
  if (is_followed && call.op == MPI_OP_NULL) return here.has_shadows() ? Kind::put : Kind::clear;
  if (is_followed && call.op == MPI_SUM) return here.has_shadows() ? std::optional(Kind::add) : std::nullopt;
  if (here.has_shadows() && !gets)
    refuse(call.name,
           "it has a derivative only for a datatype of floating-point numbers, and as an accumulation only by MPI_SUM; "
           "use those, or send the numbers in a message");
  if (here.has_shadows())
    refuse(call.name, "it fetches numbers as bytes or integers; describe them with MPI_Type_create_struct");
  return shape.numbers > 0 || shape.has_raw_bytes ? std::optional(Kind::unfollowed) : std::nullopt;
}

/// Notes a one-sided call. Its `op` is MPI_NO_OP for a get, and null for a put.
void note_access(const char* name, MPI_Op op, const void* buffer, int count, MPI_Datatype type, int target,
                 MPI_Aint place, int target_count, MPI_Datatype target_type, MPI_Win handle) {
  Log::note_interception();
  Log* log = Log::live();
  if (!log || target == MPI_PROC_NULL) return;
  const std::shared_ptr<RmaWindow> window = find_window(handle);
  if (!window || !window->is_fenced) note_signal(name);
  log->guard(nullptr, [&] {
    Call call{name};
    call.op = op;
    Operand here = operand_of(call, Region::of(buffer, count, type), op == MPI_NO_OP, op == MPI_NO_OP);
    const auto kind = kind_of_access(call, here, *log);
    if (!kind) return;
    if (window && log->windows()) {
      log->windows()->add(window, {*kind, target, place, Region::of(nullptr, target_count, target_type), here}, name);
    } else if (here.has_shadows()) {
      log->complain(nullptr, name + (": " + std::string(window ? unfollowed_window
                                                               : "Ebb cannot follow a dynamic window; make it with "
                                                                 "MPI_Win_create or MPI_Win_allocate")));
    }
  });
}

template <class Allocate>
int allocate_window(Allocate allocate, bool is_shared, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm,
                    void* base, MPI_Win* handle) {
  wait_for_all(comm);
  const int result = allocate(bytes, unit, info, comm, base, handle);
  if (result == MPI_SUCCESS)
    adopt_window(*handle, comm, {*static_cast<char**>(base), static_cast<std::size_t>(bytes)}, unit, is_shared);
  return result;
}

/// Synchronises the shared windows that lie within a communicator. No rank knows the result of the vote before all
/// have voted, so this is a barrier too.
void synchronise_shared_windows(const std::shared_ptr<Communicator>& comm, const char* call, const RmaWindow* except) {
  Flight ballot;
  ballot.vote({live_window_log() && live_window_log()->has_active_shared_window() ? 1.0 : 0.0}, comm);
  if (ballot.arrived()[0] == 0) return;
  for (const auto& window : all_windows())
    if (window.get() != except && window->is_shared() && window->lies_within(comm->forwards))
      WindowLog::synchronise(window, call, false);
}

void leave_fences(MPI_Win handle) {
  if (const auto window = find_window(handle)) window->is_fenced = false;
}

}  // namespace

// Generated code calls this function; see extensions/mpi/arguments.hpp.
extern "C" void ebb_mpi_note_argument(const char* address, const void*) {
  Log::note_interception();
  WindowLog* log = live_window_log();
  const Bindings* bindings = log ? Log::live()->announced().get() : nullptr;
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  if (bindings && bindings->sent.shadow) log->touch(begin, begin + 1, false, Touch::window_read, bindings->place);
}

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

int MPI_Win_allocate(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* handle) {
  return allocate_window(PMPI_Win_allocate, false, bytes, unit, info, comm, base, handle);
}

int MPI_Win_allocate_shared(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* handle) {
  return allocate_window(PMPI_Win_allocate_shared, true, bytes, unit, info, comm, base, handle);
}

int MPI_Win_create(void* base, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* handle) {
  Log::note_interception();
  wait_for_all(comm);
  const int result = PMPI_Win_create(base, bytes, unit, info, comm, handle);
  if (result != MPI_SUCCESS) return result;
  const auto window =
      adopt_window(*handle, comm, {static_cast<char*>(base), static_cast<std::size_t>(bytes)}, unit, false);
  const Bindings* bindings = Log::live() ? Log::live()->announced().get() : nullptr;
  if (!bindings || !bindings->received.has_shadows() || bytes == 0) return result;
  if (WindowLog* log = live_window_log()) {
    const auto begin = reinterpret_cast<std::uintptr_t>(base);
    log->touch(begin, begin + 1, bindings->received.shadow == nullptr, Touch::window_active_write, bindings->place);
  } else {
    Log::live()->complain(nullptr, "MPI_Win_create: " + std::string(unfollowed_window));
  }
  return result;
}

int MPI_Win_free(MPI_Win* handle) {
  Log::note_interception();
  if (const auto window = find_window(*handle)) {
    wait_for_all(window->comm->control);
    if (WindowLog* log = live_window_log()) log->free(window, Log::live()->announced() != nullptr);
    forget_window(*window);
  }
  note_signal("MPI_Win_free");
  return PMPI_Win_free(handle);
}

int MPI_Win_fence(int promises, MPI_Win handle) {
  Log::note_interception();
  if (const auto window = find_window(handle)) {
    WindowLog::synchronise(window, "MPI_Win_fence", true);
    window->is_fenced = true;
    synchronise_shared_windows(window->comm, "MPI_Win_fence", window.get());
  }
  note_signal("a fence of only some of its ranks");
  return PMPI_Win_fence(promises, handle);
}

int MPI_Barrier(MPI_Comm comm) {
  Log::note_interception();
  const auto own = find_communicator(comm);
  const bool votes = own && own->backwards != MPI_COMM_NULL;
  if (votes) synchronise_shared_windows(own, "MPI_Barrier", nullptr);
  note_signal("a barrier of only some of its ranks");
  return votes ? MPI_SUCCESS : wait_for_all(comm);
}

int MPI_Put(const void* sent, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win handle) {
  refuse_recorded("MPI_Put", type);
  note_access("MPI_Put", MPI_OP_NULL, sent, count, type, target, place, target_count, target_type, handle);
  return PMPI_Put(sent, count, type, target, place, target_count, target_type, handle);
}

int MPI_Get(void* received, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win handle) {
  refuse_recorded("MPI_Get", type);
  note_access("MPI_Get", MPI_NO_OP, received, count, type, target, place, target_count, target_type, handle);
  return PMPI_Get(received, count, type, target, place, target_count, target_type, handle);
}

int MPI_Accumulate(const void* sent, int count, MPI_Datatype type, int target, MPI_Aint place, int target_count,
                   MPI_Datatype target_type, MPI_Op op, MPI_Win handle) {
  refuse_recorded("MPI_Accumulate", type);
  note_access("MPI_Accumulate", op, sent, count, type, target, place, target_count, target_type, handle);
  return PMPI_Accumulate(sent, count, type, target, place, target_count, target_type, op, handle);
}

int MPI_Win_lock(int kind, int target, int promises, MPI_Win handle) {
  leave_fences(handle);
  return PMPI_Win_lock(kind, target, promises, handle);
}

int MPI_Win_lock_all(int promises, MPI_Win handle) {
  leave_fences(handle);
  return PMPI_Win_lock_all(promises, handle);
}

int MPI_Win_start(MPI_Group targets, int promises, MPI_Win handle) {
  leave_fences(handle);
  return PMPI_Win_start(targets, promises, handle);
}

#define EBB_SIGNAL(Name, parameters, arguments) \
  int MPI_##Name parameters {                   \
    note_signal("MPI_" #Name);                  \
    return PMPI_##Name arguments;               \
  }

EBB_SIGNAL(Win_complete, (MPI_Win handle), (handle))
EBB_SIGNAL(Win_post, (MPI_Group origins, int promises, MPI_Win handle), (origins, promises, handle))
EBB_SIGNAL(Win_unlock, (int target, MPI_Win handle), (target, handle))
EBB_SIGNAL(Win_unlock_all, (MPI_Win handle), (handle))

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
