// The wrappers of the calls that make and free windows, and of fences. Barriers are among them, since they order the
// accesses to shared memory.
#include "mpi/blocking.hpp"
#include "mpi/collective.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

WindowLog* live_window_log() { return Log::live() ? Log::live()->windows() : nullptr; }

template <class Make>
int make_window(MPI_Comm comm, const MPI_Win* handle, const Make& make) {
  wait_for_all(comm);
  const int result = make();
  if (result == MPI_SUCCESS) adopt_window(*handle, comm);
  return result;
}

/// Synchronises the shared windows that lie within a communicator. No rank knows the result of the vote before all
/// have voted, so this is a barrier too.
void synchronise_shared_windows(const std::shared_ptr<Communicator>& comm, const char* call, const RmaWindow* except) {
  using Motion = Agreement::Motion;
  const bool has_shadows = live_window_log() && live_window_log()->has_active_shared_window();
  Agreement agreement;
  do {
    agreement.propose(has_shadows ? Motion::barrier_with_shadows : Motion::barrier, Agreement::Excuse::is_in_barrier,
                      comm);
  } while (agreement.motion() >= Motion::inactive);
  if (agreement.motion() != Motion::barrier_with_shadows) return;
  for (const auto& window : all_windows())
    if (window.get() != except && window->is_shared() && window->lies_within(comm->forwards))
      WindowLog::synchronise(window, call, false);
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
  return make_window(comm, handle, [&] { return PMPI_Win_allocate(bytes, unit, info, comm, base, handle); });
}

int MPI_Win_allocate_shared(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* handle) {
  return make_window(comm, handle, [&] { return PMPI_Win_allocate_shared(bytes, unit, info, comm, base, handle); });
}

int MPI_Win_create(void* base, MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* handle) {
  Log::note_interception();
  const int result = make_window(comm, handle, [&] { return PMPI_Win_create(base, bytes, unit, info, comm, handle); });
  const Bindings* bindings = Log::live() ? Log::live()->announced().get() : nullptr;
  if (result != MPI_SUCCESS || !bindings || !bindings->received.has_shadows() || bytes == 0) return result;
  if (WindowLog* log = live_window_log()) {
    const auto begin = reinterpret_cast<std::uintptr_t>(base);
    log->touch(begin, begin + bytes, bindings->received.shadow == nullptr, Touch::window_active_write, bindings->place);
  } else {
    Log::live()->complain(nullptr, "MPI_Win_create: " + std::string(unfollowed_window));
  }
  return result;
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win* handle) {
  return make_window(comm, handle, [&] { return PMPI_Win_create_dynamic(info, comm, handle); });
}

int MPI_Win_attach(MPI_Win handle, void* base, MPI_Aint bytes) {
  const int result = PMPI_Win_attach(handle, base, bytes);
  if (const auto window = find_window(handle); window && result == MPI_SUCCESS)
    window->side->expose(window->comm->rank, base, bytes, reinterpret_cast<std::uintptr_t>(base));
  return result;
}

int MPI_Win_detach(MPI_Win handle, const void* base) {
  if (const auto window = find_window(handle)) window->side->hide(base);
  return PMPI_Win_detach(handle, base);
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
    window->side->publish(SideWindow::everyone);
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

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
