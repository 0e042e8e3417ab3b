// The derivative of a collective call, and what its ranks must agree on.
#pragma once

#include "mpi/flight.hpp"
#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// This rank's part in a collective call, with MPI_IN_PLACE spelled out.
struct Share {
  explicit Share(const Call& call, int rank, int ranks);

  /// That of the side which has numbers, if either does.
  [[nodiscard]] const Shape& shape() const { return *(sent.shape->numbers > 0 ? sent : received).shape; }
  [[nodiscard]] Route in_numbers() const { return route.times(sent.shape->numbers, received.shape->numbers); }

  Region sent;
  Region received;
  Route route;               ///< In elements.
  bool is_in_place = false;  ///< What is sent lies in the receive buffer.
};

/// Whether any rank has an active number to send. If none has, no rank keeps anything for a sweep.
class Agreement {
 public:
  void propose(bool is_active, bool is_blind, const Communicator& comm, bool blocks) {
    flight_.launch(Route::uniform(Pattern::allreduce, 2), {MPI_DOUBLE, sizeof(double), MPI_MAX},
                   {static_cast<double>(is_active), static_cast<double>(is_blind)}, comm, blocks);
  }

  bool is_reached() { return flight_.has_landed(); }
  bool is_active() { return flight_.arrived()[0] != 0; }

  /// Whether some rank could not play its part.
  bool is_lost() { return is_active() && flight_.arrived()[1] != 0; }

 private:
  Flight flight_;
};

/// One that only moves or sums numbers. Its reverse is the transposed route.
///
/// Ranks must start their collectives in the same order, but may have waited for them in different ones. So a reverse
/// one is held back until all that started after the original have been reversed.
class Collective : public Exchange {
 public:
  /// The route is in numbers.
  Collective(std::shared_ptr<Communicator> comm, Route route, const Call& call);
  Collective(const Collective&) = delete;
  Collective& operator=(const Collective&) = delete;
  ~Collective() override;

  /// Tells it that the original call has completed, and will be reversed.
  virtual void complete();

  /// Whether `complete` would not block.
  virtual bool is_ready() { return true; }

  void start(Direction direction, Numbers given, std::size_t lanes) override;
  Numbers finish(Direction direction, std::size_t lanes) override;
  [[nodiscard]] std::size_t bytes() const override;

 protected:
  virtual void launch(Direction direction, Numbers given, std::size_t lanes);

  std::shared_ptr<Communicator> comm_;
  Route route_;
  bool blocks_;
  Flight flight_;

 private:
  const char* call_;
  std::uint64_t number_;
  std::uint64_t finished_before_ = 0;  ///< The latest to start, of those that completed before this one.
  Numbers held_;
  std::size_t held_lanes_ = 0;
};

/// Refuses an intercommunicator.
std::shared_ptr<Communicator> communicator_for_collective(const Call& call);

}  // namespace ebb::detail::mpi
