#include "mpi/flight.hpp"

#include <climits>
#include <numeric>
#include <utility>

#include "mpi/blocking.hpp"
#include "mpi/partners.hpp"

namespace ebb::detail::mpi {
namespace {

Pattern transposed(Pattern pattern) {
  constexpr std::pair<Pattern, Pattern> pairs[] = {{Pattern::broadcast, Pattern::reduce},
                                                   {Pattern::gather, Pattern::scatter},
                                                   {Pattern::allgather, Pattern::reduce_scatter}};
  for (const auto& [one, other] : pairs)
    if (pattern == one || pattern == other) return pattern == one ? other : one;
  return pattern;
}

/// Appends the count and then the displacement of every rank's block, or zeros if the side has a single block.
void list_blocks(const Counts& side, int ranks, std::vector<int>& list) {
  const std::size_t start = list.size();
  list.resize(start + (2 * static_cast<std::size_t>(ranks)));
  std::size_t place = 0;
  for (std::size_t rank = 0; rank < side.all.size(); place += side.all[rank++]) {
    list[start + rank] = as_count(side.all[rank]);
    list[start + ranks + rank] = as_count(place);
  }
}

}  // namespace

int as_count(std::size_t count) {
  if (count > INT_MAX)
    refuse("MPI", "a message with its derivatives is too long for an int to count; send it in parts");
  return static_cast<int>(count);
}

std::size_t Counts::total() const {
  return all.empty() ? each * blocks : std::accumulate(all.begin(), all.end(), std::size_t{0});
}

Counts Counts::times(std::size_t factor) const {
  Counts scaled{each * factor, blocks, all};
  for (std::size_t& count : scaled.all) count *= factor;
  return scaled;
}

Route Route::times(std::size_t sent_factor, std::size_t received_factor) const {
  return {pattern, root, sent.times(sent_factor), received.times(received_factor), is_varying, is_backwards};
}

Route Route::transposed() const {
  const bool scans = pattern == Pattern::scan || pattern == Pattern::exscan;
  return {mpi::transposed(pattern), root, received, sent, is_varying, scans && !is_backwards};
}

Flight::Load& Flight::reload(Numbers given, std::size_t arriving, MPI_Comm comm) {
  abandon();
  load_ = std::make_unique<Load>();
  load_->comm = comm;
  load_->given = std::move(given);
  load_->arrived.resize(arriving);
  note_length(std::max(arriving, load_->given.size()) * sizeof(double));
  // Empty buffers get addresses too, because MPI takes two null pointers for one buffer that is given twice.
  load_->given.reserve(1);
  load_->arrived.reserve(1);
  return *load_;
}

void Flight::launch(const Route& route, const Element& element, Numbers given, const Communicator& comm) {
  Load& load = reload(std::move(given), doubles_for(route.received.total() * element.bytes), comm.forwards);
  load.is_collective = true;
  const auto call = [&](auto start, auto... arguments) {
    start(arguments..., route.is_backwards ? comm.backwards : comm.forwards, &load.request);
  };
  void* in = load.given.data();
  void* out = load.arrived.data();
  const int sent = as_count(route.sent.each);
  const int received = as_count(route.received.each);
  const int either = std::max(sent, received);
  const int root = route.root;
  MPI_Datatype type = element.type;
  if (route.is_varying)
    for (const Counts* side : {&route.sent, &route.received}) list_blocks(*side, comm.size, load.counts);
  const auto list = [&](std::size_t index) { return load.counts.data() + (index * comm.size); };

  switch (route.pattern) {
    case Pattern::broadcast:
      if (comm.rank == root && !load.arrived.empty())
        std::copy(load.given.begin(), load.given.end(), load.arrived.begin());
      return call(PMPI_Ibcast, comm.rank == root ? in : out, either, type, root);
    case Pattern::reduce:  // The root of a reversed broadcast has nothing to add.
      return call(PMPI_Ireduce, route.sent.blocks == 0 ? MPI_IN_PLACE : in, out, either, type, element.op, root);
    case Pattern::gather:
      if (route.is_varying) return call(PMPI_Igatherv, in, sent, type, out, list(2), list(3), type, root);
      return call(PMPI_Igather, in, sent, type, out, received, type, root);
    case Pattern::scatter:
      if (route.is_varying) return call(PMPI_Iscatterv, in, list(0), list(1), type, out, received, type, root);
      return call(PMPI_Iscatter, in, sent, type, out, received, type, root);
    case Pattern::allgather:
      if (route.is_varying) return call(PMPI_Iallgatherv, in, sent, type, out, list(2), list(3), type);
      return call(PMPI_Iallgather, in, sent, type, out, received, type);
    case Pattern::reduce_scatter:
      if (route.is_varying) return call(PMPI_Ireduce_scatter, in, out, list(0), type, element.op);
      return call(PMPI_Ireduce_scatter_block, in, out, received, type, element.op);
    case Pattern::alltoall:
      if (route.is_varying) return call(PMPI_Ialltoallv, in, list(0), list(1), type, out, list(2), list(3), type);
      return call(PMPI_Ialltoall, in, sent, type, out, received, type);
    case Pattern::scan:
      return call(PMPI_Iscan, in, out, sent, type, element.op);
    case Pattern::exscan:  // The first rank's result is undefined, so it goes where nobody reads it.
      if (comm.rank == (route.is_backwards ? comm.size - 1 : 0)) {
        load.given.resize(2 * load.arrived.size());
        in = load.given.data();
        out = load.given.data() + load.arrived.size();
      }
      return call(PMPI_Iexscan, in, out, sent, type, element.op);
    default:
      return call(PMPI_Iallreduce, in, out, sent, type, element.op);
  }
}

std::uint64_t Flight::vote(Numbers given, const std::shared_ptr<Communicator>& comm) {
  const std::size_t count = given.size();
  Load& load = reload(std::move(given), count, comm->control);
  load.is_collective = true;
  load.owner = comm;
  PMPI_Iallreduce(load.given.data(), load.arrived.data(), as_count(count), MPI_DOUBLE, MPI_MAX, comm->control,
                  &load.request);
  note_collective(*comm);
  return ++comm->votes;
}

void Flight::send(Numbers given, int peer, int tag, MPI_Comm comm) {
  Load& load = reload(std::move(given), 0, comm);
  load.is_to_be_seen_off = true;
  PMPI_Isend(load.given.data(), as_count(load.given.size()), MPI_DOUBLE, peer, tag, comm, &load.request);
}

void Flight::receive(std::size_t count, int peer, int tag, MPI_Comm comm) {
  Load& load = reload({}, count, comm);
  PMPI_Irecv(load.arrived.data(), as_count(count), MPI_DOUBLE, peer, tag, comm, &load.request);
}

bool Flight::Load::test() {
  int is_done = 1;
  if (request != MPI_REQUEST_NULL) PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  if (is_done != 0 && request != MPI_REQUEST_NULL) PMPI_Request_free(&request);
  return is_done != 0;
}

bool Flight::has_landed() { return !load_ || load_->test(); }

Numbers& Flight::arrived() {
  if (load_->request != MPI_REQUEST_NULL) wait_for(load_->request, load_->comm);
  return load_->arrived;
}

Numbers Flight::take() {
  Numbers all = std::move(arrived());
  load_.reset();
  return all;
}

MPI_Request Flight::hand_over() { return std::exchange(load_->request, MPI_REQUEST_NULL); }

std::list<std::unique_ptr<Flight::Load>>& Flight::abandoned() {
  static auto& all = *new std::list<std::unique_ptr<Load>>;
  return all;
}

void Flight::abandon() {
  if (!load_ || is_finalized() || has_landed()) return load_.reset();
  const auto guard = lock();
  // Each new entry pays for testing two old ones. That keeps the list short, and one slow message holds up no other.
  for (int tests = 0; tests < 2 && !abandoned().empty(); ++tests) {
    std::unique_ptr<Load> oldest = std::move(abandoned().front());
    abandoned().pop_front();
    if (!oldest->test()) abandoned().push_back(std::move(oldest));
  }
  abandoned().push_back(std::move(load_));
}

void Flight::keep_until_done(MPI_Request request, std::shared_ptr<void> owner) {
  Flight flight;
  Load& load = flight.reload({}, 0, MPI_COMM_NULL);
  load.request = request;
  load.owner = std::move(owner);
}

void Flight::see_off() {
  constexpr double longest_wait = 10;
  for (const double start = PMPI_Wtime();;) {
    const auto guard = lock();
    const bool gives_up = PMPI_Wtime() - start > longest_wait;
    bool is_waiting = false;
    for (const std::unique_ptr<Load>& load : abandoned()) {
      load->is_to_be_seen_off = load->is_to_be_seen_off && !gives_up && !load->test();
      is_waiting |= load->is_to_be_seen_off;
    }
    if (!is_waiting) return;
  }
}

// A message's request is freed, because a peer that made no sweep never receives it. A collective's request cannot be
// freed, so it is waited for.
void Flight::finish_abandoned() {
  for (const std::unique_ptr<Load>& load : abandoned())
    if (load->request != MPI_REQUEST_NULL)
      load->is_collective ? PMPI_Wait(&load->request, MPI_STATUS_IGNORE) : PMPI_Request_free(&load->request);
}

}  // namespace ebb::detail::mpi
