#include "mpi/collective.hpp"

#include <utility>

namespace ebb::detail::mpi {
namespace {

/// The arguments that describe the sending or the receiving side of a call.
struct Side {
  const void* buffer;
  int count;
  const int* counts;
  const int* places;
  MPI_Datatype type;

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
};

constexpr int nobody = -2;

}  // namespace

Share::Share(const Call& call, int rank, int ranks) : route{call.pattern, call.root, {}, {}, call.is_varying} {
  Side from{call.sent, call.send_count, call.send_counts, call.send_places, call.send_type};
  const Side to{call.received, call.receive_count, call.receive_counts, call.receive_places, call.receive_type};
  const bool is_root = rank == call.root;
  is_in_place = call.sent == MPI_IN_PLACE;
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
    : comm_(std::move(comm)),
      route_(std::move(route)),
      blocks_(call.blocks()),
      call_(call.name),
      number_(++comm_->started) {}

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
  flight_.launch(direction == Direction::reverse ? route.transposed() : route, {}, std::move(given), *comm_, blocks_);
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
