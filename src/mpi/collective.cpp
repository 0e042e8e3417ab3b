#include "mpi/collective.hpp"

#include <algorithm>
#include <utility>

#include "mpi/neighbours.hpp"

namespace ebb::detail::mpi {
namespace {

/// The arguments that describe the sending or the receiving side of a call.
struct Side {
  const void* buffer;
  int count;
  const int* counts;
  const int* places;
  MPI_Datatype type;
  const MPI_Aint* offsets;
  const MPI_Datatype* types;

  [[nodiscard]] std::size_t count_of(int rank) const { return counts ? counts[rank] : count; }

  void one(int rank, Region& region, Counts& amounts) const {
    region = Region::of(buffer, static_cast<int>(count_of(rank)), type);
    amounts = {count_of(rank), 1, {}};
  }

  /// Describes a buffer with a block for each rank. The block of rank `kept` is not written.
  void many(int ranks, int kept, Region& region, Counts& amounts) const {
    region = {static_cast<char*>(const_cast<void*>(buffer)), shape_of(type), {}};
    amounts = {counts ? 0 : count_of(0), static_cast<std::size_t>(ranks), {}};
    if (counts) amounts.all.assign(counts, counts + ranks);
    MPI_Aint next = 0;
    for (int rank = 0; rank < ranks; next += static_cast<MPI_Aint>(count_of(rank++))) {
      if (!places && rank > 0 && rank != kept && rank != kept + 1) {
        region.blocks.back().count += count_of(rank);
      } else {
        region.blocks.push_back({(places ? places[rank] : next) * region.shape->extent, count_of(rank), rank == kept});
      }
    }
  }

  /// Describes only this rank's block, within a buffer that has a block for each rank.
  void own(int rank, bool is_kept, Region& region, Counts& amounts) const {
    one(rank, region, amounts);
    region.blocks[0].offset = (places ? places[rank] : MPI_Aint{rank} * count) * region.shape->extent;
    region.blocks[0].is_kept = is_kept;
  }

  /// Describes the blocks at the edges of a graph. With `is_repeated`, all edges share the first block.
  void along(const std::vector<Edge>& edges, int ranks, bool is_repeated, Region& region, Counts& amounts) const {
    region = {static_cast<char*>(const_cast<void*>(buffer)), shape_of(type), {}};
    amounts = {0, static_cast<std::size_t>(ranks), std::vector<std::size_t>(ranks)};
    for (const auto [peer, block] : edges) {
      const MPI_Aint place = is_repeated ? 0 : places ? places[block] : MPI_Aint{block} * count;
      region.blocks.push_back({place * region.shape->extent, count_of(block)});
      amounts.all[peer] += count_of(block);
    }
  }

  /// Describes blocks that each have a datatype, as one element of a shape that joins them.
  void mixed(const std::vector<Edge>& edges, int ranks, Region& region, Counts& bytes, Counts& numbers) const {
    const auto joined = std::make_shared<Shape>();
    joined->is_mixed = true;
    for (const Edge& edge : edges)
      if (const NumberType* own = shape_of(types[edge.block])->number_type) joined->adopt_number_type(own);
    bytes = numbers = {0, static_cast<std::size_t>(ranks), std::vector<std::size_t>(ranks)};
    for (const auto [peer, block] : edges) {
      if (count_of(block) == 0) continue;
      const Region part{nullptr, shape_of(types[block]), {{offsets ? offsets[block] : places[block], count_of(block)}}};
      if (part.shape->problem) joined->problem = part.shape->problem;
      joined->has_raw_bytes |= part.shape->has_raw_bytes;
      part.for_each_piece(SIZE_MAX, [&, to = peer](const Piece& piece, bool) {
        numbers.all[to] += joined->count_in(joined->pieces.emplace_back(piece));
        bytes.all[to] += piece.bytes;
      });
    }
    joined->bytes = bytes.total();
    region = {static_cast<char*>(const_cast<void*>(buffer)), joined, {{0, 1}}};
  }
};

constexpr int nobody = -2;

}  // namespace

Share::Share(const Call& call, int rank, int ranks) : route{call.pattern, call.root, {}, {}, call.is_varying} {
  Side from{call.sent,      call.send_count,   call.send_counts, call.send_places,
            call.send_type, call.send_offsets, call.send_types};
  const Side to{call.received,     call.receive_count,   call.receive_counts, call.receive_places,
                call.receive_type, call.receive_offsets, call.receive_types};
  const bool is_root = rank == call.root;
  is_in_place = call.sent == MPI_IN_PLACE;
  // A neighbourhood collective has the derivative of an MPI_Alltoallv in which most counts are zero.
  if (call.is_mixed || call.pattern == Pattern::neighbour_allgather || call.pattern == Pattern::neighbour_alltoall) {
    const Edges edges = edges_of(call, ranks);
    route = {Pattern::alltoall, 0, {}, {}, true};
    if (call.is_mixed) {
      mixed_numbers = route;
      (is_in_place ? to : from).mixed(edges.out, ranks, sent, route.sent, mixed_numbers->sent);
      to.mixed(edges.in, ranks, received, route.received, mixed_numbers->received);
    } else {
      from.along(edges.out, ranks, call.pattern == Pattern::neighbour_allgather, sent, route.sent);
      to.along(edges.in, ranks, false, received, route.received);
    }
    return;
  }
  switch (call.pattern) {
    case Pattern::broadcast:
      is_root ? from.one(rank, sent, route.sent) : to.one(rank, received, route.received);
      break;
    case Pattern::gather:
    case Pattern::allgather:
      is_in_place ? to.own(rank, false, sent, route.sent) : from.one(rank, sent, route.sent);
      if (is_root || call.pattern == Pattern::allgather)
        to.many(ranks, is_in_place ? rank : nobody, received, route.received);
      break;
    case Pattern::scatter:
      if (is_root) from.many(ranks, nobody, sent, route.sent);
      call.received == MPI_IN_PLACE ? from.own(rank, true, received, route.received)
                                    : to.one(rank, received, route.received);
      break;
    case Pattern::alltoall:
      (is_in_place ? to : from).many(ranks, nobody, sent, route.sent);
      to.many(ranks, nobody, received, route.received);
      break;
    default:
      from = to;
      if (!is_in_place) from.buffer = call.sent;
      call.pattern == Pattern::reduce_scatter ? from.many(ranks, nobody, sent, route.sent)
                                              : from.one(rank, sent, route.sent);
      if (call.pattern != Pattern::reduce || is_root) to.one(rank, received, route.received);
      if (call.pattern == Pattern::exscan && rank == 0) received.blocks[0].is_kept = true;
  }
}

std::shared_ptr<Communicator> communicator_for_collective(const Call& call) {
  auto comm = communicator_of(call.comm, call.name);
  if (comm->backwards == MPI_COMM_NULL)
    refuse(call.name, "it has no derivative on an intercommunicator; use MPI_Intercomm_merge");
  return comm;
}

Collective::Collective(std::shared_ptr<Communicator> comm, Route route, const Call& call)
    : comm_(std::move(comm)), route_(std::move(route)), call_(call.name), number_(++comm_->started) {}

Collective::~Collective() {
  if (held_lanes_ != 0) comm_->waiting.erase(number_);
}

void Collective::complete() {
  finished_before_ = comm_->latest_finished;
  comm_->latest_finished = std::max(finished_before_, number_);
}

void Collective::start(Direction direction, Numbers given, std::size_t lanes) {
  if (direction != Direction::reverse) return launch(direction, std::move(given), lanes);
  held_ = std::move(given);
  held_lanes_ = lanes;
  auto& waiting = comm_->waiting;
  waiting[number_] = this;
  while (!waiting.empty() && waiting.rbegin()->first > finished_before_) {
    Collective& latest = *waiting.extract(std::prev(waiting.end())).mapped();
    latest.launch(direction, std::move(latest.held_), std::exchange(latest.held_lanes_, 0));
  }
}

void Collective::launch(Direction direction, Numbers given, std::size_t lanes) {
  const Route route = route_.times(lanes, lanes);
  flight_.launch(direction == Direction::reverse ? route.transposed() : route, {}, std::move(given), *comm_);
}

Numbers Collective::finish(Direction, std::size_t) {
  if (!flight_.is_launched())
    refuse(call_, "a sweep covers only one end of it; wait for its request first, and sweep over both ends");
  return flight_.take();
}

std::size_t Collective::bytes() const {
  return sizeof *this + ((route_.sent.all.size() + route_.received.all.size()) * sizeof(std::size_t));
}

}  // namespace ebb::detail::mpi
