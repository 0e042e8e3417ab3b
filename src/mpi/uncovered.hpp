// Tells whether a call that has no derivative is given the tape's active numbers, from the types of its arguments.
#pragma once

#include <string_view>
#include <utility>

#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// A datatype that follows a buffer and a count lets the numbers be looked at. Any other may stand for active ones.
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

  /// The `w` forms have a datatype for each peer.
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
  /// Those from which it receives.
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
  const MPI_Datatype* types_ = nullptr;  ///< The last array of them, which is that of the receiving side.
};

}  // namespace ebb::detail::mpi
