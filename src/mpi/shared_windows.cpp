// Tells the runtime which memory the ranks of a node share. A derivative that one rank leaves there would not reach the
// others, so the runtime makes such a store an error.
#include <ebb/abi/shared_memory.hpp>
#include <memory>
#include <vector>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {
namespace {

using Segments = std::vector<std::unique_ptr<SharedMemory>>;

int segments_key() {
  static const int key = [] {
    int made = 0;
    const auto destroy = [](MPI_Win, int, void* segments, void*) {
      delete static_cast<Segments*>(segments);
      return MPI_SUCCESS;
    };
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, destroy, &made, nullptr);
    return made;
  }();
  return key;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
extern "C" int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base,
                                       MPI_Win* win) {
  const int result = PMPI_Win_allocate_shared(size, unit, info, comm, base, win);
  int ranks = 0;
  if (result == MPI_SUCCESS) PMPI_Comm_size(comm, &ranks);
  if (ranks < 2) return result;
  auto* segments = new Segments;
  for (int rank = 0; rank < ranks; ++rank) {
    void* begin = nullptr;
    PMPI_Win_shared_query(*win, rank, &size, &unit, static_cast<void*>(&begin));
    if (size > 0) segments->push_back(std::make_unique<SharedMemory>(begin, size));
  }
  PMPI_Win_set_attr(*win, segments_key(), segments);
  return result;
}

}  // namespace ebb::detail::mpi
