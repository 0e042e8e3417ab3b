// The wrappers of the calls that open and close epochs by locks, or by MPI_Win_start and MPI_Win_post. No derivative
// passes through such an epoch, so they only keep the side window up to date (side_window.hpp).
#include "mpi/blocking.hpp"
#include "mpi/idling.hpp"
#include "mpi/window_log.hpp"

namespace ebb::detail::mpi {
namespace {

/// Makes a call that may wait for another rank, or be part of a loop that does.
template <class Run>
int stay_in(MPI_Win handle, const Run& call) {
  const auto window = find_window(handle);
  if (!window) return call(nullptr);
  const Poll poll;
  if (leaves_job(window->comm->forwards)) note_progress();
  return window->side->stay_in([&] { return call(window.get()); });
}

template <class Run>
int open_epoch(MPI_Win handle, const Run& call) {
  return stay_in(handle, [&](RmaWindow* window) {
    if (window) window->is_fenced = false;
    return call();
  });
}

template <class Run>
int flush(int target, MPI_Win handle, const Run& call) {
  return stay_in(handle, [&](RmaWindow* window) {
    const int result = call();
    if (window) window->side->publish(target);
    return result;
  });
}

// MPI may put off taking a lock. After the flush this rank has it, so the notes are neither early nor late.
template <class Run>
int unlock(const char* name, int target, MPI_Win handle, const Run& call) {
  note_signal(name);
  return stay_in(handle, [&](RmaWindow* window) {
    if (window && window->side->has_notes(target)) {
      target == SideWindow::everyone ? PMPI_Win_flush_all(handle) : PMPI_Win_flush(target, handle);
      window->side->publish(target);
    }
    return call();
  });
}

int test_exposure(MPI_Win handle, int* flag, const RmaWindow* window) {
  const int result = PMPI_Win_test(handle, flag);
  if (result != MPI_SUCCESS || *flag == 0) return result;
  note_progress();
  if (window) window->side->receive_notes();
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" {

int MPI_Win_lock(int kind, int target, int promises, MPI_Win handle) {
  return open_epoch(handle, [&] { return PMPI_Win_lock(kind, target, promises, handle); });
}

int MPI_Win_lock_all(int promises, MPI_Win handle) {
  return open_epoch(handle, [&] { return PMPI_Win_lock_all(promises, handle); });
}

int MPI_Win_unlock(int target, MPI_Win handle) {
  return unlock("MPI_Win_unlock", target, handle, [&] { return PMPI_Win_unlock(target, handle); });
}

int MPI_Win_unlock_all(MPI_Win handle) {
  return unlock("MPI_Win_unlock_all", SideWindow::everyone, handle, [&] { return PMPI_Win_unlock_all(handle); });
}

int MPI_Win_flush(int target, MPI_Win handle) {
  return flush(target, handle, [&] { return PMPI_Win_flush(target, handle); });
}

int MPI_Win_flush_all(MPI_Win handle) {
  return flush(SideWindow::everyone, handle, [&] { return PMPI_Win_flush_all(handle); });
}

int MPI_Win_flush_local(int target, MPI_Win handle) {
  return flush(target, handle, [&] { return PMPI_Win_flush_local(target, handle); });
}

int MPI_Win_flush_local_all(MPI_Win handle) {
  return flush(SideWindow::everyone, handle, [&] { return PMPI_Win_flush_local_all(handle); });
}

int MPI_Win_sync(MPI_Win handle) {
  return stay_in(handle, [&](const RmaWindow*) { return PMPI_Win_sync(handle); });
}

int MPI_Win_start(MPI_Group targets, int promises, MPI_Win handle) {
  if (const auto window = find_window(handle)) window->side->start(targets);
  return open_epoch(handle, [&] { return PMPI_Win_start(targets, promises, handle); });
}

int MPI_Win_complete(MPI_Win handle) {
  note_signal("MPI_Win_complete");
  note_progress();
  return stay_in(handle, [&](const RmaWindow* window) {
    if (window) window->side->send_notes();
    return PMPI_Win_complete(handle);
  });
}

int MPI_Win_post(MPI_Group origins, int promises, MPI_Win handle) {
  note_signal("MPI_Win_post");
  if (const auto window = find_window(handle)) window->side->post(origins);
  return PMPI_Win_post(origins, promises, handle);
}

int MPI_Win_test(MPI_Win handle, int* flag) {
  const auto window = find_window(handle);
  const Poll poll;
  if (!window || leaves_job(window->comm->forwards)) note_progress();
  return test_exposure(handle, flag, window.get());
}

int MPI_Win_wait(MPI_Win handle) {
  const auto window = find_window(handle);
  if (!window) return PMPI_Win_wait(handle);
  return repeat_test([&](int* flag) { return test_exposure(handle, flag, window.get()); },
                     within(window->comm->forwards));
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi
