#include "mpi/window.hpp"

#include <algorithm>
#include <atomic>

namespace ebb::detail::mpi {
namespace {

std::vector<std::shared_ptr<RmaWindow>>& living_windows() {
  static auto& all = *new std::vector<std::shared_ptr<RmaWindow>>;
  return all;
}

std::atomic<std::size_t> window_count{0};

}  // namespace

bool RmaWindow::meets(std::uintptr_t begin, std::uintptr_t end) const {
  return std::any_of(segments.begin(), segments.end(), [&](const Segment& segment) {
    const auto first = reinterpret_cast<std::uintptr_t>(segment.begin);
    return std::max(begin, first) < std::min(end, first + segment.bytes);
  });
}

bool RmaWindow::lies_within(MPI_Comm other) const {
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Group others = MPI_GROUP_NULL;
  MPI_Group left = MPI_GROUP_NULL;
  PMPI_Comm_group(comm->forwards, &members);
  PMPI_Comm_group(other, &others);
  PMPI_Group_difference(members, others, &left);
  int count = 0;
  PMPI_Group_size(left, &count);
  for (MPI_Group group : {members, others, left})
    if (group != MPI_GROUP_EMPTY) PMPI_Group_free(&group);
  return count == 0;
}

std::shared_ptr<RmaWindow> adopt_window(MPI_Win handle, MPI_Comm comm, RmaWindow::Segment own, int unit,
                                        bool is_shared) {
  auto made = std::make_shared<RmaWindow>();
  made->handle = handle;
  made->comm = std::make_shared<Communicator>(comm);
  made->unit = unit;
  if (!is_shared || made->comm->size == 1) made->segments = {own};
  for (int rank = 0; is_shared && made->comm->size > 1 && rank < made->comm->size; ++rank) {
    MPI_Aint bytes = 0;
    char* begin = nullptr;
    PMPI_Win_shared_query(handle, rank, &bytes, &unit, static_cast<void*>(&begin));
    made->segments.push_back({begin, static_cast<std::size_t>(bytes)});
    if (bytes > 0) made->listed.push_back(std::make_unique<SharedMemory>(begin, bytes));
  }
  const auto guard = lock();
  living_windows().push_back(made);
  ++window_count;
  return made;
}

void forget_window(RmaWindow& window) {
  const auto guard = lock();
  window.listed.clear();
  auto& all = living_windows();
  all.erase(std::find_if(all.begin(), all.end(), [&](const auto& any) { return any.get() == &window; }));
  --window_count;
}

std::shared_ptr<RmaWindow> find_window(MPI_Win handle) {
  const auto guard = lock();
  const auto& all = living_windows();
  const auto found = std::find_if(all.begin(), all.end(), [&](const auto& any) { return any->handle == handle; });
  return found == all.end() ? nullptr : *found;
}

std::vector<std::shared_ptr<RmaWindow>> all_windows() {
  const auto guard = lock();
  return living_windows();
}

bool has_windows() { return window_count != 0; }

}  // namespace ebb::detail::mpi
