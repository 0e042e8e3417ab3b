// Follows derivatives through MPI's windows, during one call of a compiled derivative.
//
// A function *follows* windows if it looks up by address the shadows of all memory from outside, and announces its
// loads and stores there (analysis/outside_accesses.hpp). A window is *active* once it may hold a derivative.
//
// A fence, and for a shared window also a barrier, is a *synchronisation*. There the ranks vote on whether derivatives
// must move, even in plain code. If so they log their one-sided calls (one_sided.hpp), and merge the shadows of shared
// memory (shared_shadows.hpp). Until then a store to shared memory is *unpublished*. Any other call that could tell a
// rank about such a store is an error, because that rank would read the number without its derivative.
#pragma once

#include "mpi/one_sided.hpp"
#include "mpi/shared_shadows.hpp"

namespace ebb::detail::mpi {

class WindowLog : public WindowObserver {
 public:
  explicit WindowLog(Log& log) : log_(log) {}

  void touch(std::uintptr_t begin, std::uintptr_t end, bool is_looked_up, Touch how, const char* place) override;

  /// Returns whether it keeps the access for the closing fence.
  bool add(const std::shared_ptr<RmaWindow>& window, RemoteAccess access, const char* call);

  void signal(const char* call);
  void free(const std::shared_ptr<RmaWindow>& window, bool is_announced);
  void end();

  /// Returns whether a barrier may have shadows to merge.
  [[nodiscard]] bool has_active_shared_window() const;

  /// Every rank of the window must call it, whether or not it is in a derivative.
  static void synchronise(const std::shared_ptr<RmaWindow>& window, const char* call, bool is_fence);

 private:
  struct Use {
    explicit Use(const std::shared_ptr<RmaWindow>& of) : window(of), shadows(of) {}

    std::shared_ptr<RmaWindow> window;
    SharedShadows shadows;
    std::vector<RemoteAccess> accesses;
    const char* unpublished = nullptr;  ///< The line of a store since the last synchronisation.
    const char* apart = nullptr;        ///< The line of an access through an argument that has an adjoint of its own.
    std::size_t merges = 0;
    bool is_written = false;
    bool is_active = false;
    bool is_visited = false;  ///< Set if a one-sided call has used the shadows of this rank's memory.
  };

  Use& use_of(const std::shared_ptr<RmaWindow>& window);
  void close_epoch(Use& use);
  void add_merge(Use& use);

  Log& log_;
  std::list<Use> uses_;
  std::vector<std::shared_ptr<RmaWindow>> windows_;  ///< A copy of the list of windows, which needs no lock.
  std::uint64_t version_ = 0;
};

/// Must precede each call by which this rank could let another go on, other than a synchronisation.
inline void note_signal(const char* call) {
  if (Log::live() && Log::live()->windows()) Log::live()->windows()->signal(call);
}

/// The error for a window that some rank cannot follow.
extern const char* const unfollowed_window;

}  // namespace ebb::detail::mpi
