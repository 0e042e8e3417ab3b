#include "mpi/window_log.hpp"

#include <algorithm>

#include "mpi/flight.hpp"

namespace ebb::detail::mpi {
namespace {

/// What the ranks vote on at a synchronisation. The result is the largest answer to each.
enum Motion : std::uint8_t { has_derivatives, has_stores, needs_all, has_accesses, cannot_follow };

bool moves_derivatives(const RemoteAccess& access) { return access.kind < RemoteAccess::Kind::clear; }

/// Leaves an access that no fence will log to its target's tally.
void note_in_tally(const RemoteAccess& access, const RmaWindow& window) {
  access.there.for_each_piece(SIZE_MAX, [&](const Piece& piece, bool) {
    window.side->note(access.target, access.place, piece.offset, piece.offset + static_cast<MPI_Aint>(piece.bytes));
  });
}

}  // namespace

const char* const unfollowed_window =
    "its window has numbers with derivatives, which some rank cannot follow; make this call in a derivative on every "
    "rank, after an MPI_Win_fence that Ebb can see, in a function with no parallel region, rule, exported derivative, "
    "or atomic or volatile access; or send the numbers in a message";

WindowLog::Use& WindowLog::use_of(const std::shared_ptr<RmaWindow>& window) {
  const auto found = std::find_if(uses_.begin(), uses_.end(), [&](const Use& use) { return use.window == window; });
  return found == uses_.end() ? uses_.emplace_back(window) : *found;
}

void WindowLog::touch(std::uintptr_t begin, std::uintptr_t end, bool is_looked_up, Touch how, const char* place) {
  if (is_looked_up && how == Touch::window_read) return;
  if (how != Touch::window_write) log_.exposed().note(begin, end, place);
  if (const std::uint64_t version = version_of_windows(); std::exchange(version_, version) != version)
    windows_ = all_windows();
  for (const auto& window : windows_) {
    if (!window->meets(begin, end)) continue;
    Use& use = use_of(window);
    if (!is_looked_up) use.apart = place;
    use.is_written |= how != Touch::window_read;
    use.is_active |= how == Touch::window_active_write;
    if (how != Touch::window_read && window->is_shared()) use.unpublished = place;
  }
}

bool WindowLog::add(const std::shared_ptr<RmaWindow>& window, RemoteAccess access, const char* call) {
  if (window->is_fenced) {
    use_of(window).accesses.push_back(std::move(access));
  } else if (moves_derivatives(access)) {
    log_.complain(nullptr, call + std::string(": it has a derivative only between two calls of MPI_Win_fence; use "
                                              "those, or send the numbers in a message"));
  }
  return window->is_fenced;
}

void WindowLog::signal(const char* call) {
  for (const Use& use : uses_)
    if (use.unpublished && use.is_active) {
      const Bindings store{{}, {}, use.unpublished};
      log_.complain(&store, "this line stores to a window of shared memory that has derivatives, and " +
                                std::string(call) +
                                " may let other ranks read it too early; call MPI_Barrier on all the window's ranks, "
                                "or MPI_Win_fence, before that");
    }
}

// The window's addresses may come to serve other memory, whose shadows must start as zeros in either direction.
void WindowLog::free(const std::shared_ptr<RmaWindow>& window, bool is_announced) {
  Use& use = use_of(window);
  use.unpublished = nullptr;
  if (!window->is_shared() || !use.is_active) return;
  if (!is_announced) return log_.complain(nullptr, "MPI_Win_free: " + std::string(unfollowed_window));
  log_.add_step([&use](Arena* arena) {
    if (arena) use.shadows.clear(*arena);
  });
}

void WindowLog::end() {
  stop_observing();
  for (const Use& use : uses_) {
    if (const Bindings access{{}, {}, use.apart}; use.apart && (use.is_visited || (use.is_active && use.merges > 0)))
      log_.complain(&access,
                    "an argument that leads into a window has an adjoint or a tangent, which other ranks cannot find; "
                    "pass nullptr for that, and copy inputs into the window and outputs out of it in the function");
    for (const RemoteAccess& access : use.accesses) note_in_tally(access, *use.window);
    for (const RemoteAccess& access : use.accesses)
      if (moves_derivatives(access))
        log_.complain(access.here.bindings.get(),
                      "the function returns before this call has completed; call MPI_Win_fence inside it");
  }
}

bool WindowLog::has_active_shared_window() const {
  return std::any_of(uses_.begin(), uses_.end(),
                     [](const Use& use) { return use.is_active && use.window->is_shared(); });
}

void WindowLog::close_epoch(Use& use) {
  // Numbers from before the call may be an input, whose adjoint Ebb could not find from their address.
  const bool was_written = use.is_written || (use.window->is_shared() && use.is_active);
  const Visits visits = log_accesses(log_, *use.window, use.accesses);
  if (visits.has_get && !was_written)
    log_.complain(nullptr,
                  "MPI_Win_fence: an MPI_Get fetches numbers that were in this rank's window before the derivative "
                  "began; copy them into the window in the function, or if they are constants, fetch them in a "
                  "function marked EBB_CONSTANT");
  use.accesses.clear();
  use.is_visited |= visits.has_followed;
  if (visits.has_unfollowed && use.is_active)
    log_.complain(nullptr,
                  "MPI_Win_fence: a one-sided call without a derivative has reached a window that has some; use "
                  "MPI_DOUBLE or MPI_FLOAT, accumulate by MPI_SUM, and make the call in code that Ebb can see");
}

void WindowLog::add_merge(Use& use) {
  log_.add_step([this, &use, number = ++use.merges, fence = log_.announced()](Arena* arena) {
    if (log_.is_cut_off(use.window->comm.get(), fence.get())) return;
    // A context may be swept again, and each sweep starts with shadows of zero.
    if (log_.mode() != Mode::forward && number == use.merges) use.shadows.forget_twin();
    if (!use.shadows.merge(arena && !log_.has_failed() ? arena : nullptr) && arena)
      log_.note_failure_elsewhere(fence.get());
  });
}

void WindowLog::synchronise(const std::shared_ptr<RmaWindow>& window, const char* call, bool is_fence) {
  Log* log = Log::live();
  WindowLog* own = log ? log->windows() : nullptr;
  Use* use = own ? &own->use_of(window) : nullptr;
  Numbers votes(cannot_follow + 1);
  votes[cannot_follow] = use && log->announced() ? 0 : 1;
  if (use) {
    const bool moves = is_fence && std::any_of(use->accesses.begin(), use->accesses.end(), moves_derivatives);
    votes[has_derivatives] = use->is_active || moves || (use->apart && !window->is_shared()) ? 1 : 0;
    votes[has_stores] = use->is_active ? 1 : 0;
    // A rank that cannot follow may have made any one-sided call.
    votes[needs_all] = is_fence || use->unpublished ? 1 : 0;
    votes[has_accesses] = is_fence && !use->accesses.empty() ? 1 : 0;
  }
  Flight ballot;
  const std::uint64_t vote = ballot.vote(std::move(votes), window->comm);
  votes = ballot.take();
  if (votes[has_derivatives] != 0 && votes[cannot_follow] != 0 && votes[needs_all] != 0 && log)
    log->complain(nullptr, call + (": " + std::string(unfollowed_window)));
  if (!use) return;
  if (votes[has_derivatives] != 0 && votes[cannot_follow] == 0) {
    log->add_gate(window->comm, vote);
    use->is_active |= window->is_shared() && votes[has_stores] != 0;
    if (votes[has_accesses] != 0) own->close_epoch(*use);
    use->is_active |= window->is_shared() && votes[has_accesses] != 0;
    if (window->is_shared()) own->add_merge(*use);
  }
  if (is_fence)
    for (const RemoteAccess& access : std::exchange(use->accesses, {})) note_in_tally(access, *window);
  use->unpublished = nullptr;
}

}  // namespace ebb::detail::mpi
