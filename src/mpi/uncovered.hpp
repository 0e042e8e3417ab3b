// Refuses to pass the tape's active numbers to an MPI call that has no derivative.
#pragma once

#include <string_view>
#include <utility>

#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// Is applied to each argument in order, and tells their roles from their types. When a datatype follows a buffer and a
/// count, the numbers themselves are checked. Any other use of a taped datatype is assumed to be active while a tape is
/// recording.
class ActivityCheck {
 public:
  explicit ActivityCheck(const char* call) : call_(call) {}

  void operator()(const void* buffer) {
    buffer_ = buffer;
    count_.reset();
  }
  void operator()(void* buffer) { (*this)(static_cast<const void*>(buffer)); }
  void operator()(int count) { count_ = count_ ? -1 : count; }
  void operator()(const MPI_Datatype* types) { types_ = types; }

  void operator()(MPI_Datatype type) {
    const Region region = Region::of(buffer_, count_.value_or(0), type);
    const Taping* taping = region.shape->taping();
    bool is_active = taping && taping->is_recording();
    if (is_active && buffer_ && count_ >= 0) {
      is_active = false;
      region.for_each_number(
          SIZE_MAX, [&](MPI_Aint offset, Content, bool) { is_active |= taping->is_active(region.base + offset); });
    }
    if (is_active)
      refuse(call_,
             "this call has no derivative; use one that docs/mpi.md lists, or give it the numbers' plain values");
    *this = ActivityCheck(call_);
  }

  /// The `w` forms, such as MPI_Alltoallw, have a datatype for each peer.
  void operator()(MPI_Comm comm) {
    if (!types_) return;
    int peers = 0;
    PMPI_Comm_size(comm, &peers);
    if (std::string_view(call_).find("eighbor") != std::string_view::npos) peers = neighbours(comm);
    for (int peer = 0; peer < peers; ++peer) ActivityCheck{call_}(types_[peer]);
  }

  template <class Other>
  void operator()(Other) {}

 private:
  /// Returns the number of neighbours from which this rank receives.
  static int neighbours(MPI_Comm comm) {
    int topology = 0;
    PMPI_Topo_test(comm, &topology);
    int count = 0;
    int other = 0;
    PMPI_Comm_rank(comm, &other);
    if (topology == MPI_CART) PMPI_Cartdim_get(comm, &count);
    if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, other, &count);
    if (topology == MPI_DIST_GRAPH) PMPI_Dist_graph_neighbors_count(comm, &count, &other, &other);
    return topology == MPI_CART ? 2 * count : count;
  }

  const char* call_;
  const void* buffer_ = nullptr;
  std::optional<int> count_;
  const MPI_Datatype* types_ = nullptr;  ///< The last array of datatypes, which is that of the receiving side.
};

}  // namespace ebb::detail::mpi
