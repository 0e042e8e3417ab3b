// The derivative of a message from one rank to another.
#pragma once

#include <optional>

#include "mpi/flight.hpp"

namespace ebb::detail::mpi {

/// One end of a message's derivative. Tangents follow the message, and adjoints go the opposite way. The end that sends
/// the derivatives does not wait, so a sweep cannot deadlock, even where the program relied on MPI's buffering.
class Message : public Exchange {
 public:
  enum class End : std::uint8_t {
    sender,
    receiver,
    // The other receivers have no adjoints to give, and say why.
    blind,       ///< It is in opaque code.
    untyped,     ///< Its buffer holds no numbers, or its datatype describes them in another way.
    outside,     ///< It is outside any derivative.
    unreceived,  ///< Its rank's derivative has ended without it.
    unswept,     ///< Its derivative has ended without a reverse sweep.
    stuck,       ///< It waits for the sender, and cannot answer or has not swept yet.
    absent,      ///< It has gone on without making the call.
  };

  Message(std::shared_ptr<Communicator> comm, Ticket ticket, std::size_t count, End end, const char* call)
      : comm_(std::move(comm)), ticket_(ticket), count_(count), end_(end), call_(call) {}

  void start(Direction direction, Numbers given, std::size_t lanes) override;
  Numbers finish(Direction direction, std::size_t lanes) override;
  [[nodiscard]] std::size_t bytes() const override { return sizeof *this; }
  [[nodiscard]] const Communicator* communicator() const { return comm_.get(); }

 protected:
  /// Runs before the sender waits for its adjoints.
  virtual void await() {}

  /// Stops waiting for the derivatives, as if the receiver had given this reason.
  void give_up(End reason) {
    other_ = reason;
    flight_.abandon();
  }

  /// Waits for the derivatives, and returns who sent them.
  End other_end() { return static_cast<End>(static_cast<int>(flight_.arrived()[2])); }

  std::shared_ptr<Communicator> comm_;
  Ticket ticket_;
  std::size_t count_;
  End end_;
  Flight flight_;
  bool was_started_ = false;

 private:
  [[nodiscard]] bool gives(Direction direction) const {
    return (end_ == End::sender) != (direction == Direction::reverse);
  }
  [[nodiscard]] int tag() const;

  const char* call_;
  End other_ = End::receiver;
};

/// Returns the error for active numbers that meet a receiver which has no adjoints to give.
const char* problem_of(Message::End receiver);

/// Finds the ticket of a message that has no room to carry one, by counting messages as its sender did. All messages
/// are counted, because the two ends may disagree on whether one belongs to a derivative.
///
/// Messages with one source and tag match receives in the order of posting, but the program may wait in any order. So
/// earlier receives are counted first. An earlier receive that could have matched this message must have matched
/// another already, so waiting for it cannot deadlock.
class Arrival {
 public:
  Arrival(std::shared_ptr<Communicator> comm, int source, int tag);
  Arrival(const Arrival&) = delete;
  Arrival& operator=(const Arrival&) = delete;
  ~Arrival();

  /// Returns the ticket, or nothing if the receive was cancelled. Unless `is_exact` is set, the ticket may be that of
  /// another pending receive with the same source and tag.
  std::optional<Ticket> ticket(bool is_exact);

  /// Counts a message whose status will never be known, if the receive has no wildcard.
  void assume_arrival();

  std::shared_ptr<Communicator> comm;
  MPI_Request request = MPI_REQUEST_NULL;
  std::optional<MPI_Status> status;

 private:
  [[nodiscard]] Arrival* earlier_rival() const;

  int source_;
  int tag_;
  /// This receive's entry in `comm->posted`, until it is counted.
  std::optional<std::list<Arrival*>::iterator> place_;
  std::optional<Ticket> ticket_;
};

}  // namespace ebb::detail::mpi
