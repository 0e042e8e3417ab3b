// Finds the messages that cross the edge of a compiled derivative, so that they are errors and not hangs.
//
// A derivative sends a *notice* just before each message, which says whether the message has a derivative.
// - A receiver in a derivative waits for the notice. If none comes, the sender was outside.
// - Any other receiver only looks for a notice, and *declines* an active one: it tells the sender why no adjoints come.
// - A sender that waits long for its adjoints sends a *question*. A rank that has not received the message, and that
//   waits for adjoints itself, passes the question on. If it comes back, the ranks on its way all wait for each other,
//   so each in turn declines what it has not received. MPI_Finalize declines all that is left.
// - The receiver may instead wait for the sender in some other way. That ends in a standstill (standstill.hpp), and
//   the sender then *demands* that the receiver declines.
#pragma once

#include "mpi/message.hpp"

namespace ebb::detail::mpi {

void send_notice(const Communicator& comm, const Ticket& ticket, const Notice& notice);

/// Returns whether the notice of any message with this source and tag has come.
bool has_notice(Communicator& comm, int source, int tag);

/// Removes and returns the notice of a message that has arrived. If it `is_expected`, this waits for a moment.
std::optional<Notice> take_notice(Communicator& comm, const Ticket& ticket, bool is_expected);

/// Stands in for the receiver of a message whose derivative nobody takes.
void decline(Communicator& comm, const Ticket& ticket, const Notice& notice, Message::End reason);

/// Declines every notice that comes, until all ranks have reached MPI_Finalize.
void decline_until_all_end();

/// The derivative of a message that had a notice.
class NoticedMessage : public Message {
 public:
  using Message::Message;
  NoticedMessage(const NoticedMessage&) = delete;
  NoticedMessage& operator=(const NoticedMessage&) = delete;

  /// If no sweep has come, this answers the peer, which may be waiting in its own sweep.
  ~NoticedMessage() override;

 private:
  void await() override;
};

}  // namespace ebb::detail::mpi
