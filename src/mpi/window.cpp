#include "mpi/window.hpp"

#include <algorithm>
#include <atomic>

namespace ebb::detail::mpi {
namespace {

std::vector<std::shared_ptr<RmaWindow>>& living_windows() {
  static auto& all = *new std::vector<std::shared_ptr<RmaWindow>>;
  return all;
}

std::atomic<std::uint64_t> windows_version{0};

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

// The attributes say where one-sided calls really go, which under MPICH 4.0 may be before the address that was given.
void adopt_window(MPI_Win handle, MPI_Comm comm) {
  const auto attribute = [&](int key) {
    void* value = nullptr;
    int is_known = 0;
    PMPI_Win_get_attr(handle, key, static_cast<void*>(&value), &is_known);
    return value;
  };
  const int flavour = *static_cast<int*>(attribute(MPI_WIN_CREATE_FLAVOR));
  auto made = std::make_shared<RmaWindow>();
  made->handle = handle;
  made->comm = std::make_shared<Communicator>(comm);
  made->is_dynamic = flavour == MPI_WIN_FLAVOR_DYNAMIC;
  RmaWindow::Segment own{nullptr, 0};
  if (!made->is_dynamic) {
    made->unit = *static_cast<int*>(attribute(MPI_WIN_DISP_UNIT));
    own = {static_cast<char*>(attribute(MPI_WIN_BASE)),
           static_cast<std::size_t>(*static_cast<MPI_Aint*>(attribute(MPI_WIN_SIZE)))};
  }
  made->side = std::make_unique<SideWindow>(made->comm, own.bytes, made->unit, flavour == MPI_WIN_FLAVOR_SHARED);
  const bool is_shared = flavour == MPI_WIN_FLAVOR_SHARED && made->comm->size > 1;
  if (!is_shared) {
    made->segments = {own};
    made->side->expose(made->comm->rank, own.begin, own.bytes, 0);
  }
  for (int rank = 0; is_shared && rank < made->comm->size; ++rank) {
    MPI_Aint bytes = 0;
    int unit = 0;
    char* begin = nullptr;
    PMPI_Win_shared_query(handle, rank, &bytes, &unit, static_cast<void*>(&begin));
    made->segments.push_back({begin, static_cast<std::size_t>(bytes)});
    if (bytes == 0) continue;
    made->listed.push_back(std::make_unique<SharedMemory>(begin, bytes));
    made->side->expose(rank, begin, bytes, 0);
  }
  const auto guard = lock();
  living_windows().push_back(made);
  ++windows_version;
}

void forget_window(RmaWindow& window) {
  {
    const auto guard = lock();
    window.listed.clear();
    auto& all = living_windows();
    all.erase(std::find_if(all.begin(), all.end(), [&](const auto& any) { return any.get() == &window; }));
    ++windows_version;
  }
  window.side->free();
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

std::uint64_t version_of_windows() { return windows_version; }

}  // namespace ebb::detail::mpi
