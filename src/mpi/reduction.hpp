// The derivative of a reduction by one of MPI's own operations.
//
// Values and tangents are reduced together, in packets. Adjoints take the route of a sum, and each rank then multiplies
// them by its own partial derivative, which it computed alongside the original call:
//
//   product     the product of the earlier ranks times that of the later ranks, so a zero factor is no special case
//   min, max    one if the result is this rank's number, and otherwise zero
//
// A scan is the recurrence y[r] = y[r - 1] op x[r]. Its reverse is linear, and so is a backward scan of affine maps.
#pragma once

#include "mpi/collective.hpp"

namespace ebb::detail::mpi {

enum class Operation : std::uint8_t { sum, product, minimum, maximum, affine };

/// Returns nothing if the operation has no derivative on that datatype.
std::optional<Operation> operation_of(MPI_Op op, const Shape& shape);

[[noreturn]] void refuse_operation(const char* call);

/// Returns the arithmetic of plain floats and doubles.
const Arithmetic& plain_arithmetic();

/// A *packet* is an array of doubles: these header fields, then a value, then any derivatives of the value.
enum PacketHead : std::uint8_t { activity, location, origin, head_size };

class Reduction : public Collective {
 public:
  Reduction(std::shared_ptr<Communicator> comm, const Share& share, const Call& call, Operation operation,
            const Arithmetic& arithmetic);

  /// Returns the packet of one of this rank's numbers, for the caller to fill in.
  double* packet(std::size_t index) { return &own_[index * packet_size()]; }
  [[nodiscard]] std::size_t packet_size() const { return head_size + arithmetic_.parts; }

  /// Starts to reduce the packets without derivatives.
  void reduce_values(Flight& flight) const;

  /// Starts to find this rank's partial derivatives.
  void linearise();

  /// Keeps the locations of the minima or maxima that the program is given, so that a replay can notice a change.
  void note_results(const Numbers& packets) { locations_ = locations_in(packets); }

  [[nodiscard]] bool has_diverged() const override { return has_diverged_; }
  void complete() override;
  bool is_ready() override { return before_.has_landed() && after_.has_landed(); }
  Numbers finish(Direction direction, std::size_t lanes) override;
  [[nodiscard]] std::size_t bytes() const override;

 private:
  void launch(Direction direction, Numbers given, std::size_t lanes) override;
  void find_partials();
  [[nodiscard]] Numbers locations_in(const Numbers& packets) const;
  void scale(const double* factor, const double* given, double* scaled, std::size_t lanes) const;
  [[nodiscard]] Element element(Operation operation, std::size_t lanes) const;
  [[nodiscard]] bool scans() const { return route_.pattern == Pattern::scan || route_.pattern == Pattern::exscan; }

  Operation operation_;
  const Arithmetic& arithmetic_;
  std::size_t count_;
  Numbers own_;
  Numbers locations_;
  bool has_diverged_ = false;
  Flight before_;
  Flight after_;
  Numbers partials_;  ///< The partial derivatives of the results with respect to this rank's numbers.
  Numbers carries_;   ///< In a scan, the derivatives of this rank's results with respect to the previous rank's.
  Numbers seeds_;     ///< In a scan, the adjoints of this rank's results, kept during its reverse.
};

}  // namespace ebb::detail::mpi
