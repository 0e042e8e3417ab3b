#include "mpi/notices.hpp"

#include <array>
#include <atomic>

#include "mpi/blocking.hpp"
#include "mpi/collective.hpp"

namespace ebb::detail::mpi {
namespace {

/// The tags on a communicator's control copy. Each message there is the tag and the number of a ticket, and then three
/// numbers more.
enum Kind : std::uint8_t { notice_kind, question_kind, demand_kind };
using Words = std::array<double, 5>;

/// A notice is short and leaves before its message, so it is taken to be missing if it is this many seconds later.
constexpr double longest_delay = 2;

/// A sender first asks after this many seconds, and then at doubling intervals.
constexpr double first_question = 0.25;

/// A rank's wait for the adjoints of one message.
struct Wait {
  const Communicator& comm;
  const Ticket& ticket;
  double serial;
};

void post(Kind kind, const Communicator& comm, const Ticket& ticket, double first, double second, double third) {
  Flight().send({static_cast<double>(ticket.tag), static_cast<double>(ticket.number), first, second, third},
                ticket.peer, kind, comm.control);
}

bool is_counted(const Communicator& comm, const Ticket& ticket) {
  const auto count = comm.received.find({ticket.peer, ticket.tag});
  return count != comm.received.end() && ticket.number < count->second;
}

void decline_unreceived() {
  for (const auto& comm : all_communicators())
    for (auto& [ticket, notice] : comm->notices)
      if (notice.numbers > 0 && !notice.is_declined && !is_counted(*comm, ticket)) {
        decline(*comm, ticket, notice, Message::End::unreceived);
        notice.is_declined = true;
      }
}

void accept(Communicator& comm, const Ticket& ticket, const Notice& notice) {
  if (is_counted(comm, ticket) && comm.unfinished.count(ticket) == 0) {
    decline(comm, ticket, notice, Message::End::outside);
  } else {
    comm.notices[ticket] = notice;
  }
}

/// A question carries the rank that first asked, the serial number of its wait, and how many ranks may pass it on.
void pass_on(const Words& question, const Wait& wait) {
  if (question[2] == rank_in_job() && question[3] == wait.serial) return decline_unreceived();
  if (question[4] > 0) post(question_kind, wait.comm, wait.ticket, question[2], question[3], question[4] - 1);
}

/// Takes in all that has come on the control copy, and returns whether that has a demand. `wait` is null unless this
/// rank is waiting for adjoints.
bool read(Communicator& comm, const Wait* wait = nullptr) {
  const auto guard = lock();
  for (bool has_demand = false;;) {
    int is_found = 0;
    MPI_Status status;
    PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm.control, &is_found, &status);
    if (is_found == 0) return has_demand;
    Words words{};
    PMPI_Recv(words.data(), words.size(), MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, comm.control, &status);
    const Ticket ticket{status.MPI_SOURCE, static_cast<int>(words[0]), static_cast<std::uint64_t>(words[1])};
    if (status.MPI_TAG == notice_kind) {
      accept(comm, ticket, {static_cast<std::size_t>(words[2]), words[3] != 0, words[4] != 0});
    } else if (status.MPI_TAG == demand_kind) {
      has_demand |= !is_counted(comm, ticket);
    } else if (wait && !is_counted(comm, ticket)) {
      pass_on(words, *wait);
    }
  }
}

void decline_all() {
  const auto guard = lock();
  for (const auto& comm : all_communicators()) read(*comm);
  decline_unreceived();
}

void read_all(const Wait* wait) {
  for (const auto& comm : all_communicators())
    if (read(*comm, wait)) decline_all();
}

}  // namespace

void answer_senders() { read_all(nullptr); }

void send_notice(const Communicator& comm, const Ticket& ticket, const Notice& notice) {
  post(notice_kind, comm, ticket, static_cast<double>(notice.numbers), notice.is_raw ? 1 : 0,
       notice.is_forward ? 1 : 0);
}

bool has_notice(Communicator& comm, int source, int tag) {
  const auto guard = lock();
  read(comm);
  const auto first = comm.notices.lower_bound({source, tag, 0});
  return first != comm.notices.end() && first->first.peer == source && first->first.tag == tag;
}

std::optional<Notice> take_notice(Communicator& comm, const Ticket& ticket, bool is_expected) {
  for (const double start = is_expected ? PMPI_Wtime() : 0;;) {
    const auto guard = lock();
    if (const auto node = comm.notices.extract(ticket)) return node.mapped();
    if (!is_expected) return std::nullopt;
    // The time is read first, so that a process which was suspended looks twice more.
    is_expected = PMPI_Wtime() - start < longest_delay;
    read(comm);
    if (!is_expected) read(comm);
  }
}

void decline(Communicator& comm, const Ticket& ticket, const Notice& notice, Message::End reason) {
  if (notice.numbers == 0 || notice.is_declined) return;
  Message(comm.shared_from_this(), ticket, notice.numbers, reason, "")
      .start(notice.is_forward ? Direction::forward : Direction::reverse, {}, 1);
}

void decline_until_all_end() {
  const auto world = find_communicator(MPI_COMM_WORLD);
  if (!world) return;
  Agreement all_here;
  const auto is_done = [&] {
    decline_all();
    return all_here.is_reached();
  };
  do {
    all_here.propose(Agreement::Motion::plain, Agreement::Excuse::is_in_barrier, world);
    wait_until(is_done, within(MPI_COMM_WORLD));
  } while (all_here.motion() != Agreement::Motion::plain);
  // What was sent before a rank got here has arrived by the end of a barrier, as a rule.
  PMPI_Barrier(world->control);
  decline_all();
  empty_channels();
}

NoticedMessage::~NoticedMessage() {
  if (was_started_ || is_finalized()) return;
  if (end_ != End::sender) end_ = End::unswept;
  Message::start(Direction::reverse, {}, 1);
}

void NoticedMessage::await() {
  static std::atomic<unsigned> waits = 0;
  const Wait wait{*comm_, ticket_, static_cast<double>(++waits)};
  const double start = PMPI_Wtime();
  Blockage blockage;
  bool has_demanded = false;
  for (double patience = first_question; !flight_.has_landed();) {
    if (!blockage.is_due()) continue;
    if (PMPI_Wtime() - start > patience) {
      post(question_kind, *comm_, ticket_, rank_in_job(), wait.serial, size_of_job());
      patience *= 2;
    }
    read_all(&wait);
    if (leaves_job(comm_->forwards) || !blockage.finds_standstill()) continue;
    // If a demand has not helped, the receiver already has the message, or is in a call that cannot poll.
    if (std::exchange(has_demanded, true)) return give_up(End::stuck);
    post(demand_kind, *comm_, ticket_, 0, 0, 0);
  }
  if (other_end() == End::unreceived) decline_all();
}

}  // namespace ebb::detail::mpi
