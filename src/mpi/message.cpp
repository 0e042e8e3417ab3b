#include "mpi/message.hpp"

#include <cmath>

#include "mpi/shape.hpp"

namespace ebb::detail::mpi {
namespace {

/// Three more numbers follow the derivatives: the ticket's tag, the ticket's number, and the End that sent them.
constexpr std::size_t trailer = 3;

std::int64_t tag_count() {
  static const std::int64_t count = [] {
    const int* largest = nullptr;
    int is_known = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest), &is_known);
    return std::int64_t{*largest};
  }();
  return count;
}

}  // namespace

int Message::tag() const {
  const auto window = static_cast<std::int64_t>(std::sqrt(tag_count()));
  return static_cast<int>(((ticket_.tag * window) + (ticket_.number % window)) % tag_count());
}

void Message::start(Direction direction, Numbers given, std::size_t lanes) {
  if (!gives(direction)) return flight_.receive((count_ * lanes) + trailer, ticket_.peer, tag(), *comm_);
  given.insert(given.end(),
               {static_cast<double>(ticket_.tag), static_cast<double>(ticket_.number), static_cast<double>(end_)});
  flight_.send(std::move(given), ticket_.peer, tag(), *comm_);
  flight_.abandon();
}

Numbers Message::finish(Direction direction, std::size_t lanes) {
  if (gives(direction)) return {};
  if (!flight_.is_launched()) start(direction, {}, lanes);
  Numbers arrived = flight_.take();
  const double* tail = &arrived[count_ * lanes];
  if (tail[0] != ticket_.tag || tail[1] != ticket_.number)
    refuse(call_, "the derivatives of another message came from rank " + std::to_string(ticket_.peer) +
                      "; make the same sweeps in the same order on every rank");
  const auto other = static_cast<End>(static_cast<int>(tail[2]));
  if (std::minmax(end_, other) == std::minmax(End::active_sender, End::blind_receiver))
    refuse(call_,
           "its numbers have derivatives, but are received in a function whose body Ebb cannot see; mark that function "
           "EBB_DIFFERENTIABLE");
  arrived.resize(count_ * lanes);
  return arrived;
}

Arrival::Arrival(std::shared_ptr<Communicator> on, int source, int tag)
    : comm(std::move(on)), source_(source), tag_(tag) {
  const auto guard = lock();
  place_ = comm->posted.insert(comm->posted.end(), this);
}

Arrival::~Arrival() {
  const auto guard = lock();
  if (place_) comm->posted.erase(*place_);
}

Arrival* Arrival::earlier_rival() const {
  const auto guard = lock();
  for (auto earlier = comm->posted.begin(); earlier != *place_; ++earlier) {
    const Arrival& other = **earlier;
    // A receive with neither a request nor a status is another thread's blocking call, and is skipped.
    if ((other.source_ == MPI_ANY_SOURCE || other.source_ == status->MPI_SOURCE) &&
        (other.tag_ == MPI_ANY_TAG || other.tag_ == status->MPI_TAG) &&
        (other.status || other.request != MPI_REQUEST_NULL))
      return *earlier;
  }
  return nullptr;
}

std::optional<Ticket> Arrival::ticket() {
  if (!place_) return ticket_;
  for (MPI_Status polled; !status;) {
    int is_done = 0;
    PMPI_Request_get_status(request, &is_done, &polled);
    if (is_done != 0) status = polled;
  }
  const std::size_t bytes = bytes_of(*status);
  if (bytes > 0 && (!has_numbers || has_numbers(bytes))) {
    while (Arrival* rival = earlier_rival()) rival->ticket();
    const auto guard = lock();
    ticket_ = {status->MPI_SOURCE, status->MPI_TAG, comm->received[{status->MPI_SOURCE, status->MPI_TAG}]++};
  }
  const auto guard = lock();
  comm->posted.erase(*place_);
  place_.reset();
  return ticket_;
}

}  // namespace ebb::detail::mpi
