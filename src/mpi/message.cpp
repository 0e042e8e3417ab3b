#include "mpi/message.hpp"

#include <cmath>

namespace ebb::detail::mpi {
namespace {

/// Three numbers precede the derivatives: the ticket's tag, the ticket's number, and the End that sent them.
constexpr std::size_t header = 3;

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
  return static_cast<int>(((ticket_.tag * window) + (static_cast<std::int64_t>(ticket_.number) % window)) %
                          tag_count());
}

void Message::start(Direction direction, Numbers given, std::size_t lanes) {
  was_started_ = true;
  if (other_ > End::receiver) return;
  if (!gives(direction)) return flight_.receive(header + (count_ * lanes), ticket_.peer, tag(), comm_->forwards);
  given.insert(given.begin(),
               {static_cast<double>(ticket_.tag), static_cast<double>(ticket_.number), static_cast<double>(end_)});
  flight_.send(std::move(given), ticket_.peer, tag(), comm_->forwards);
  flight_.abandon();
}

Numbers Message::finish(Direction direction, std::size_t lanes) {
  if (gives(direction)) return {};
  // A receiver without adjoints answers only once, though a context may be swept again.
  if (other_ > End::receiver) refuse(call_, problem_of(other_));
  if (!flight_.is_launched()) start(direction, {}, lanes);
  if (direction == Direction::reverse) await();
  if (other_ > End::receiver) refuse(call_, problem_of(other_));
  other_ = other_end();
  Numbers arrived = flight_.take();
  if (arrived[0] != ticket_.tag || arrived[1] != static_cast<double>(ticket_.number))
    refuse(call_, "the derivatives of another message came from rank " + std::to_string(ticket_.peer) +
                      "; make the same sweeps in the same order on every rank");
  if (other_ > End::receiver) refuse(call_, problem_of(other_));
  arrived.erase(arrived.begin(), arrived.begin() + header);
  return arrived;
}

const char* problem_of(Message::End receiver) {
  switch (receiver) {
    case Message::End::blind:
      return "its numbers have derivatives, but are received in a function whose body Ebb cannot see; compile that "
             "function with Ebb, or mark it EBB_DIFFERENTIABLE";
    case Message::End::untyped:
      return "its numbers have derivatives, but some rank receives them as bytes or integers in which Ebb expects no "
             "numbers; give both ends MPI_DOUBLE, MPI_FLOAT or a datatype from MPI_Type_create_struct";
    case Message::End::outside:
      return "its numbers have derivatives, but some rank's matching call is outside any derivative; differentiate "
             "that call too, or send a copy made with ebb::constant";
    case Message::End::unreceived:
      return "its numbers have derivatives, but are not received in the same call of the derivative; receive them "
             "before the function returns, or send a copy made with ebb::constant";
    case Message::End::stuck:
      return "the rank that receives its numbers waits for this one before its reverse sweep; make the same sweeps on "
             "every rank, and let no rank wait for a lock or a message that another gives only after its derivative";
    case Message::End::absent:
      return "the function waits for a rank that has gone on without making the matching call; make the same calls on "
             "every rank, and see whether that rank had an error";
    default:
      return "the rank that received its numbers has made no reverse sweep; make the same sweeps on every rank, and "
             "see whether that rank had an error";
  }
}

Arrival::Arrival(std::shared_ptr<Communicator> on, int source, int tag)
    : comm(std::move(on)), source_(source), tag_(tag) {
  const auto guard = lock();
  place_ = comm->posted.insert(comm->posted.end(), this);
}

Arrival::~Arrival() {
  const auto guard = lock();
  if (place_) comm->posted.erase(*place_);
  if (ticket_) comm->unfinished.erase(*ticket_);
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

std::optional<Ticket> Arrival::ticket(bool is_exact) {
  if (!place_) return ticket_;
  for (MPI_Status polled; !status;) {
    int is_done = 0;
    PMPI_Request_get_status(request, &is_done, &polled);
    if (is_done != 0) status = polled;
  }
  int is_cancelled = 0;
  PMPI_Test_cancelled(&*status, &is_cancelled);
  while (Arrival* rival = is_exact && is_cancelled == 0 ? earlier_rival() : nullptr) rival->ticket(true);
  const auto guard = lock();
  if (is_cancelled == 0) {
    ticket_ = {status->MPI_SOURCE, status->MPI_TAG, comm->received[{status->MPI_SOURCE, status->MPI_TAG}]++};
    comm->unfinished.insert(*ticket_);
  }
  comm->posted.erase(*place_);
  place_.reset();
  return ticket_;
}

void Arrival::assume_arrival() {
  const auto guard = lock();
  if (place_ && source_ != MPI_ANY_SOURCE && tag_ != MPI_ANY_TAG) ++comm->received[{source_, tag_}];
}

}  // namespace ebb::detail::mpi
