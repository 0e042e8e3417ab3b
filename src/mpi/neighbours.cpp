#include "mpi/neighbours.hpp"

#include <algorithm>
#include <numeric>

namespace ebb::detail::mpi {
namespace {

/// The peer of each block, which may be MPI_PROC_NULL.
struct Neighbours {
  std::vector<int> out;
  std::vector<int> in;
};

Neighbours neighbours_of(MPI_Comm comm) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(comm, &topology);
  Neighbours found;
  int count = 0;
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(comm, &count);
    found.out.resize(2 * static_cast<std::size_t>(count));
    for (std::size_t below = 0; below < found.out.size(); below += 2)
      PMPI_Cart_shift(comm, static_cast<int>(below / 2), 1, &found.out[below], &found.out[below + 1]);
    found.in = found.out;
  } else if (topology == MPI_GRAPH) {
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Graph_neighbors_count(comm, rank, &count);
    found.out.resize(count);
    if (count > 0) PMPI_Graph_neighbors(comm, rank, count, found.out.data());
    found.in = found.out;
  } else if (topology == MPI_DIST_GRAPH) {
    int sources = 0;
    int is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(comm, &sources, &count, &is_weighted);
    found = {std::vector<int>(count), std::vector<int>(sources)};
    std::vector<int> weights(1 + std::max(sources, count));
    PMPI_Dist_graph_neighbors(comm, sources, found.in.data(), weights.data(), count, found.out.data(), weights.data());
  }
  return found;
}

/// Sorts blocks by their peers, and those of one peer by `order`, or else by their own numbers.
std::vector<Edge> sorted_edges(const std::vector<int>& peers, const std::vector<int>& order = {}) {
  std::vector<Edge> edges;
  for (std::size_t block = 0; block < peers.size(); ++block)
    if (peers[block] != MPI_PROC_NULL) edges.push_back({peers[block], static_cast<int>(block)});
  const auto key = [&](const Edge& edge) {
    return std::pair(edge.peer, order.empty() ? edge.block : order[edge.block]);
  };
  std::sort(edges.begin(), edges.end(), [&](const Edge& a, const Edge& b) { return key(a) < key(b); });
  return edges;
}

/// The forms of MPI_Neighbor_alltoall. Each blocking one is followed by its non-blocking one.
enum Form : std::uint8_t { uniform = 0, varying = 2, mixed = 4, form_count = 6 };

/// Sends each block's own number through one form of the call, and returns what arrives.
std::vector<int> try_form(int form, const Neighbours& neighbours, MPI_Comm comm) {
  const std::size_t most = 1 + std::max(neighbours.out.size(), neighbours.in.size());
  std::vector<int> blocks(most);
  std::iota(blocks.begin(), blocks.end(), 0);
  std::vector<MPI_Aint> offsets(most);
  for (std::size_t block = 0; block < most; ++block) offsets[block] = static_cast<MPI_Aint>(block * sizeof(int));
  const std::vector<int> ones(most, 1);
  const std::vector<MPI_Datatype> types(most, MPI_INT);
  std::vector<int> arrived(most);
  const auto run = [&](auto blocking, auto started, auto... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    form % 2 == 0 ? blocking(arguments..., comm) : started(arguments..., comm, &request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
  };
  if (form < varying) {
    run(PMPI_Neighbor_alltoall, PMPI_Ineighbor_alltoall, blocks.data(), 1, MPI_INT, arrived.data(), 1, MPI_INT);
  } else if (form < mixed) {
    run(PMPI_Neighbor_alltoallv, PMPI_Ineighbor_alltoallv, blocks.data(), ones.data(), blocks.data(), MPI_INT,
        arrived.data(), ones.data(), blocks.data(), MPI_INT);
  } else {
    run(PMPI_Neighbor_alltoallw, PMPI_Ineighbor_alltoallw, blocks.data(), ones.data(), offsets.data(), types.data(),
        arrived.data(), ones.data(), offsets.data(), types.data());
  }
  return arrived;
}

}  // namespace

Edges edges_of(const Call& call, int ranks) {
  if (call.pattern == Pattern::alltoall) {
    std::vector<int> all(ranks);
    std::iota(all.begin(), all.end(), 0);
    return {sorted_edges(all), sorted_edges(all)};
  }
  const Neighbours neighbours = neighbours_of(call.comm);
  const auto own = find_communicator(call.comm);
  if (!own || own->senders_blocks.empty()) return {sorted_edges(neighbours.out), sorted_edges(neighbours.in)};
  const Form form = call.is_mixed ? mixed : call.is_varying ? varying : uniform;
  return {sorted_edges(neighbours.out),
          sorted_edges(neighbours.in, own->senders_blocks[form + (call.blocks() ? 0 : 1)])};
}

// Two ranks are neighbours twice in a periodic dimension of length one or two. The libraries, and even the forms of
// the call in one library, differ in which block then goes where. So each form is tried.
void match_parallel_edges(MPI_Comm users, Communicator& own) {
  int topology = MPI_UNDEFINED;
  PMPI_Topo_test(users, &topology);
  if (topology == MPI_UNDEFINED) return;
  const Neighbours neighbours = neighbours_of(users);
  const std::vector<Edge> edges = sorted_edges(neighbours.in);
  const auto are_parallel = [](const Edge& a, const Edge& b) { return a.peer == b.peer; };
  int has_parallel = std::adjacent_find(edges.begin(), edges.end(), are_parallel) != edges.end() ? 1 : 0;
  PMPI_Allreduce(MPI_IN_PLACE, &has_parallel, 1, MPI_INT, MPI_MAX, own.control);
  // In MPICH 4.0, MPI_Neighbor_alltoallw crashes on a rank that has more sources than destinations. So on a directed
  // graph it is taken to pair its blocks as the `v` form does.
  for (int form = 0; has_parallel != 0 && form < form_count; ++form)
    own.senders_blocks.push_back(form >= mixed && topology == MPI_DIST_GRAPH
                                     ? own.senders_blocks[form - mixed + varying]
                                     : try_form(form, neighbours, users));
}

}  // namespace ebb::detail::mpi
