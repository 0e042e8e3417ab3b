// The derivative of a message from one rank to another.
#pragma once

#include <functional>
#include <optional>

#include "mpi/flight.hpp"

namespace ebb::detail::mpi {

/// Identifies a message. Both ends can work out the ticket, and no other message in flight has the same one.
struct Ticket {
  int peer;
  int tag;
  std::uint32_t number;
};

/// One end of a message's derivative. Tangents follow the message, and adjoints go the opposite way. The end that sends
/// the derivatives never waits, so a sweep cannot deadlock, even where the program relied on MPI's buffering.
class Message : public Exchange {
 public:
  enum class End : std::uint8_t {
    active_sender,
    passive_sender,
    receiver,
    blind_receiver,  ///< A receiver in opaque code, which would lose a derivative.
  };

  Message(std::shared_ptr<Communicator> comm, Ticket ticket, std::size_t count, End end, const char* call)
      : comm_(std::move(comm)), ticket_(ticket), count_(count), end_(end), call_(call) {}

  void start(Direction direction, Numbers given, std::size_t lanes) override;
  Numbers finish(Direction direction, std::size_t lanes) override;
  [[nodiscard]] std::size_t bytes() const override { return sizeof *this; }

 private:
  [[nodiscard]] bool gives(Direction direction) const {
    return (end_ < End::receiver) != (direction == Direction::reverse);
  }
  [[nodiscard]] int tag() const;

  std::shared_ptr<Communicator> comm_;
  Ticket ticket_;
  std::size_t count_;
  End end_;
  const char* call_;
  Flight flight_;
};

/// Finds the ticket of a message that has no room to carry one, by counting messages as its sender did.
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

  /// Returns the ticket, or nothing if the message held no floating-point number.
  std::optional<Ticket> ticket();

  std::shared_ptr<Communicator> comm;
  MPI_Request request = MPI_REQUEST_NULL;
  std::optional<MPI_Status> status;
  /// Tells whether a message of that size holds numbers. It is empty between MPI_Mprobe and MPI_Mrecv.
  std::function<bool(std::size_t bytes)> has_numbers;

 private:
  [[nodiscard]] Arrival* earlier_rival() const;

  int source_;
  int tag_;
  /// This receive's entry in `comm->posted`, until it is counted.
  std::optional<std::list<Arrival*>::iterator> place_;
  std::optional<Ticket> ticket_;
};

}  // namespace ebb::detail::mpi
