// Neighbourhood collectives, and the collectives that have a datatype for each block.
#include <numeric>

#include "../support/ranks.hpp"

namespace {

/// The ranks of a ring of one or two are neighbours twice. Each rank of the fan sends to all higher ones, and twice to
/// the last.
enum Topology : std::uint8_t { ring, line, fan, graph, topology_count };
std::array<MPI_Comm, topology_count> topologies;

constexpr int most_edges = 2 * most_ranks;

void make_topologies(World world) {
  for (const int periodic : {0, 1})
    MPI_Cart_create(MPI_COMM_WORLD, 1, &world.size, &periodic, 0, &topologies[periodic == 1 ? ring : line]);
  std::vector<int> sources;
  std::vector<int> destinations;
  for (int rank = world.last(); rank >= 0; --rank) {
    if (rank < world.rank) sources.insert(sources.end(), world.rank == world.last() ? 2 : 1, rank);
    if (rank > world.rank) destinations.insert(destinations.end(), rank == world.last() ? 2 : 1, rank);
  }
  const std::vector<int> weights(most_edges, 1);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, static_cast<int>(sources.size()), sources.data(), weights.data(),
                                 static_cast<int>(destinations.size()), destinations.data(), weights.data(),
                                 MPI_INFO_NULL, 0, &topologies[fan]);
  // The graph is a star around rank 0.
  std::vector<int> ends(world.size);
  std::iota(ends.begin(), ends.end(), world.last());
  std::vector<int> edges(2 * static_cast<std::size_t>(world.size));
  std::iota(edges.begin(), edges.begin() + world.last(), 1);
  MPI_Graph_create(MPI_COMM_WORLD, world.size, ends.data(), edges.data(), 0, &topologies[graph]);
}

constexpr int forms = 5;

#define EITHER(Blocking, Started, ...)          \
  if (blocks) {                                 \
    MPI_##Blocking(__VA_ARGS__, comm);          \
  } else {                                      \
    MPI_##Started(__VA_ARGS__, comm, &request); \
  }

/// Blocks that get nothing, as at the ends of the line, keep their own derivatives.
template <class T>
T neighbourhood(const T* x, World world) {
  MPI_Comm comm = topologies[world.variant % topology_count];
  const int form = world.variant / topology_count % forms;
  const bool blocks = world.variant < topology_count * forms;
#ifdef MPICH
  // MPICH 4.0 itself loses blocks of that call on a rank that has more sources than destinations.
  if (form == 4 && comm == topologies[fan]) return x[0];
#endif
  std::array<T, 3 * most_edges> sent;
  std::array<T, 3 * most_edges> received;
  std::array<int, most_edges> counts{};
  std::array<int, most_edges> places{};
  std::array<MPI_Aint, most_edges> offsets{};
  std::array<MPI_Datatype, most_edges> types{};
  for (int i = 0; i < 3 * most_edges; ++i) received[i] = (sent[i] = x[i % inputs] * (1 + (0.1 * i))) * x[0];
  for (int edge = 0; edge < most_edges; ++edge) {
    counts[edge] = 2;
    places[edge] = 3 * (most_edges - 1 - edge);
    offsets[edge] = places[edge] * static_cast<MPI_Aint>(sizeof(T));
    types[edge] = datatype<T>();
  }
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Datatype type = datatype<T>();
  if (form == 0) {
    EITHER(Neighbor_allgather, Ineighbor_allgather, sent.data(), 2, type, received.data(), 2, type)
  } else if (form == 1) {
    EITHER(Neighbor_allgatherv, Ineighbor_allgatherv, sent.data(), 2, type, received.data(), counts.data(),
           places.data(), type)
  } else if (form == 2) {
    EITHER(Neighbor_alltoall, Ineighbor_alltoall, sent.data(), 2, type, received.data(), 2, type)
  } else if (form == 3) {
    EITHER(Neighbor_alltoallv, Ineighbor_alltoallv, sent.data(), counts.data(), places.data(), type, received.data(),
           counts.data(), places.data(), type)
  } else {
    EITHER(Neighbor_alltoallw, Ineighbor_alltoallw, sent.data(), counts.data(), offsets.data(), types.data(),
           received.data(), counts.data(), offsets.data(), types.data())
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return score(received.data(), 3 * most_edges, world);
}

/// Each rank sends a strided pair, which arrives as two numbers. Ranks 0 and 2 exchange nothing.
template <class T>
T transposes(const T* x, World world) {
  std::array<T, 3 * most_ranks> sent;
  std::array<T, 3 * most_ranks> received;
  for (int i = 0; i < 3 * most_ranks; ++i) received[i] = (sent[i] = x[i % inputs] * (1 + (0.1 * i))) * x[1];
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, datatype<T>(), &strided);
  MPI_Type_commit(&strided);
  std::array<int, most_ranks> send_counts{};
  std::array<int, most_ranks> counts{};
  std::array<int, most_ranks> places{};
  std::array<MPI_Datatype, most_ranks> send_types{};
  std::array<MPI_Datatype, most_ranks> types{};
  for (int peer = 0; peer < most_ranks; ++peer) {
    const bool is_empty = peer + world.rank == 2 && peer != 1;
    send_counts[peer] = is_empty ? 0 : 1;
    counts[peer] = 2 * send_counts[peer];
    places[peer] = 3 * peer * static_cast<int>(sizeof(T));
    send_types[peer] = is_empty ? MPI_INT : strided;
    types[peer] = datatype<T>();
  }
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Request request = MPI_REQUEST_NULL;
  const bool blocks = world.variant != 1;
  if (world.variant == 2) {
    MPI_Alltoallw(MPI_IN_PLACE, nullptr, nullptr, nullptr, received.data(), counts.data(), places.data(), types.data(),
                  comm);
  } else {
    EITHER(Alltoallw, Ialltoallw, sent.data(), send_counts.data(), places.data(), send_types.data(), received.data(),
           counts.data(), places.data(), types.data())
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Type_free(&strided);
  return score(received.data(), 3 * most_ranks, world);
}

}  // namespace

int main() {
  const check::Session session;
  make_topologies(check::world());
  CHECK_ON_RANKS(neighbourhood, 2 * forms * topology_count);
  CHECK_ON_RANKS(transposes, 3);
  return check::failures;
}
