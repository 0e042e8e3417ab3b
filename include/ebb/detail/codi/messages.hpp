// Records the start and the end of an MPI call as steps on one of the drop-in's tapes.
#pragma once

#include <ebb/detail/codi/tape.hpp>
#include <ebb/detail/tape/messages.hpp>

namespace codi::detail {

namespace mpi = ebb::detail::mpi;

/// One end of a communication. A sweep *gives* the end's numbers to the exchange if they flow towards it, and otherwise
/// takes them from it.
template <class Real>
class MessageEnd : public Step<Real> {
  using Scalar = ebb::detail::ScalarOf<Real>;
  using Access = VectorAccessInterface<Real, int>;
  static constexpr std::size_t parts = mpi::parts_of<Real>;

 public:
  MessageEnd(std::shared_ptr<mpi::Exchange> exchange, bool is_start)
      : exchange_(std::move(exchange)), is_start_(is_start) {}

  void run(Sweep sweep, Access& access) override {
    const std::size_t width = sweep == Sweep::primal ? 1 : access.getVectorSize();
    const auto direction = sweep == Sweep::primal    ? mpi::Direction::primal
                           : sweep == Sweep::forward ? mpi::Direction::forward
                                                     : mpi::Direction::reverse;
    if (is_start_ != (sweep == Sweep::reverse)) {
      mpi::Numbers given(ids.size() * width * parts);
      for (std::size_t i = 0; i < ids.size() * width; ++i)
        mpi::to_doubles<Scalar>(give(sweep, access, i / width, i % width), &given[i * parts]);
      return exchange_->start(direction, std::move(given), width * parts);
    }
    const mpi::Numbers arrived = exchange_->finish(direction, width * parts);
    if (sweep == Sweep::primal && exchange_->has_diverged()) access.diverge();
    for (std::size_t i = 0; i < ids.size() * width; ++i) {
      const int id = ids[i / width];
      const auto number = mpi::from_doubles<Scalar, Real>(&arrived[i * parts]);
      if (sweep == Sweep::forward) access.resetAdjoint(id, i % width);
      sweep == Sweep::primal ? access.setPrimal(id, number) : access.updateAdjoint(id, i % width, number);
    }
  }

  [[nodiscard]] std::size_t bytes() const override {
    return sizeof *this + (ids.size() * sizeof(int)) + (values.size() * sizeof(Real)) +
           (is_start_ ? exchange_->bytes() : 0);
  }

  std::vector<int> ids;
  std::vector<Real> values;  ///< What was sent, if the tape stores primal values.

 private:
  Real give(Sweep sweep, Access& access, std::size_t number, std::size_t direction) {
    if (sweep == Sweep::primal) {
      access.refresh(ids[number], values[number]);
      return values[number];
    }
    const Real derivative = access.getAdjoint(ids[number], direction);
    if (sweep == Sweep::reverse) access.resetAdjoint(ids[number], direction);
    return derivative;
  }

  std::shared_ptr<mpi::Exchange> exchange_;
  bool is_start_;
};

template <class Type>
class Messages : public mpi::TapingOfNumbers<Type, typename Type::Tape::Options> {
  using End = MessageEnd<typename Type::Real>;

 public:
  const void* record_start(std::shared_ptr<mpi::Exchange> exchange, const std::vector<char*>& sent) const override {
    auto& tape = Type::getTape();
    auto end = std::make_unique<End>(std::move(exchange), true);
    for (const char* number : sent) {
      end->ids.push_back(tape.active_identifier(Messages::real(number)));
      if (Type::Tape::HasPrimalValues) end->values.push_back(Messages::real(number).unwatched());
    }
    const Step<typename Type::Real>* token = end.get();
    tape.add_step(std::move(end));
    return token;
  }

  void record_finish(std::shared_ptr<mpi::Exchange> exchange, const std::vector<char*>& received) const override {
    auto& tape = Type::getTape();
    auto end = std::make_unique<End>(std::move(exchange), false);
    for (char* number : received) {
      if (number && tape.isActive()) tape.registerExternalFunctionOutput(Messages::real(number));
      end->ids.push_back(number && tape.isActive() ? std::as_const(Messages::real(number)).getIdentifier() : 0);
    }
    tape.add_step(std::move(end));
  }
};

}  // namespace codi::detail
