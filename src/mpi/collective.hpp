// The derivative of a collective call, and what its ranks must agree on.
#pragma once

#include "mpi/flight.hpp"
#include "mpi/shape.hpp"

namespace ebb::detail::mpi {

/// This rank's part in a collective call, with MPI_IN_PLACE spelled out.
struct Share {
  explicit Share(const Call& call, int rank, int ranks);

  /// Returns the shape of the side that has numbers, if either side does.
  [[nodiscard]] const Shape& shape() const {
    return *(sent.shape->numbers > 0 || sent.shape->number_type ? sent : received).shape;
  }
  [[nodiscard]] Route in_numbers() const {
    return mixed_numbers.value_or(route.times(sent.shape->numbers, received.shape->numbers));
  }
  [[nodiscard]] Route in_bytes() const {
    return mixed_numbers ? route : route.times(sent.shape->bytes, received.shape->bytes);
  }

  Region sent;
  Region received;
  Route route;               ///< Its counts are in elements of the datatypes.
  bool is_in_place = false;  ///< Set if the data to send lies in the receive buffer.
  /// The route in numbers, if each block has a datatype of its own. `route` then counts bytes.
  std::optional<Route> mixed_numbers;
};

/// An all-reduce that tells every rank whether any rank sends an active number. If none does, no rank keeps anything
/// for a sweep.
///
/// Every collective call has one, even in plain code, since no rank can tell whether the others are in a derivative.
/// A blocking call waits for it first, since that wait can poll and MPI's own cannot.
class Agreement {
 public:
  /// Why a rank can take no part in a derivative.
  enum class Excuse : std::uint8_t {
    none,
    is_blind,     ///< It has nowhere to put the derivatives that it would receive.
    has_no_type,  ///< It receives bytes in which the analysis expects no numbers.
    is_outside,   ///< It makes the call outside any derivative.
    is_in_barrier,
  };

  /// The call that a rank is making. All have the same form of vote, since a rank whose function has thrown goes on to
  /// other calls than the rest.
  enum class Motion : std::uint8_t { plain, barrier, barrier_with_shadows, inactive, active };

  void propose(Motion motion, Excuse excuse, const std::shared_ptr<Communicator>& comm) {
    vote_ = flight_.vote({static_cast<double>(motion), static_cast<double>(excuse)}, comm);
  }

  /// Returns the last of the motions that any rank has proposed.
  Motion motion() { return static_cast<Motion>(static_cast<int>(flight_.arrived()[0])); }

  /// Returns whether some rank is in a barrier or in MPI_Finalize. It votes again if a derivative's collective is here.
  bool meets_barrier() { return flight_.arrived()[1] == static_cast<double>(Excuse::is_in_barrier); }

  [[nodiscard]] std::uint64_t vote() const { return vote_; }
  bool is_reached() { return flight_.has_landed(); }
  bool is_active() { return motion() == Motion::active; }

  /// Returns why a derivative would be lost, if the call is active.
  Excuse loss() { return is_active() ? static_cast<Excuse>(static_cast<int>(flight_.arrived()[1])) : Excuse::none; }

 private:
  Flight flight_;
  std::uint64_t vote_ = 0;
};

/// The derivative of a collective that only moves or sums numbers. Its reverse takes the transposed route.
///
/// Ranks must start their collectives in the same order, but may have waited for them in different ones. So a reverse
/// one is held back until all that started after the original have been reversed.
class Collective : public Exchange {
 public:
  /// The route's counts are in numbers, and not in elements.
  Collective(std::shared_ptr<Communicator> comm, Route route, const Call& call);
  Collective(const Collective&) = delete;
  Collective& operator=(const Collective&) = delete;
  ~Collective() override;

  [[nodiscard]] const Communicator* communicator() const { return comm_.get(); }

  /// Records that the original call has completed, and will be reversed.
  virtual void complete();

  /// Returns whether `complete` can run without blocking.
  virtual bool is_ready() { return true; }

  void start(Direction direction, Numbers given, std::size_t lanes) override;
  Numbers finish(Direction direction, std::size_t lanes) override;
  [[nodiscard]] std::size_t bytes() const override;

 protected:
  virtual void launch(Direction direction, Numbers given, std::size_t lanes);

  std::shared_ptr<Communicator> comm_;
  Route route_;
  Flight flight_;

 private:
  const char* call_;
  std::uint64_t number_;
  /// The highest `number_` among the collectives that completed before this one.
  std::uint64_t finished_before_ = 0;
  Numbers held_;
  std::size_t held_lanes_ = 0;
};

/// Returns the call's communicator, and refuses an intercommunicator.
std::shared_ptr<Communicator> communicator_for_collective(const Call& call);

}  // namespace ebb::detail::mpi
