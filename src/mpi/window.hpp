// What Ebb keeps for each of the user's windows.
#pragma once

#include <ebb/abi/shared_memory.hpp>

#include "mpi/side_window.hpp"

namespace ebb::detail::mpi {

/// A window's description lasts as long as the window, or any derivative that used it.
struct RmaWindow {
  struct Segment {
    char* begin;
    std::size_t bytes;
  };

  [[nodiscard]] bool is_shared() const { return segments.size() > 1; }
  [[nodiscard]] const Segment& own() const { return segments[is_shared() ? comm->rank : 0]; }
  [[nodiscard]] bool meets(std::uintptr_t begin, std::uintptr_t end) const;

  /// Returns whether every rank of the window belongs to the communicator.
  [[nodiscard]] bool lies_within(MPI_Comm other) const;

  MPI_Win handle = MPI_WIN_NULL;
  std::shared_ptr<Communicator> comm;
  std::vector<Segment> segments;  ///< This rank's memory, or that of each rank if they share it.
  int unit = 1;
  bool is_dynamic = false;  ///< Its one segment is then empty.
  bool is_fenced = false;   ///< Set if a fence has opened the current epoch, and not a lock or MPI_Win_start.
  std::vector<std::unique_ptr<SharedMemory>> listed;
  std::unique_ptr<SideWindow> side;
};

/// Describes a new window. Every rank of the communicator must call it.
void adopt_window(MPI_Win handle, MPI_Comm comm);

/// Every rank of the window must call it.
void forget_window(RmaWindow& window);

/// Returns null if Ebb did not see the window being made.
std::shared_ptr<RmaWindow> find_window(MPI_Win handle);

/// Returns the windows in the order of their making, on which the ranks that have two in common agree.
std::vector<std::shared_ptr<RmaWindow>> all_windows();

/// Returns a number that changes whenever that list does, and is zero before the first window is made.
std::uint64_t version_of_windows();

}  // namespace ebb::detail::mpi
