// The derivatives of a reduction by MPI_PROD in a second derivative; see log_second_order.cpp for the lanes.
//
// A product is not linear, so its lanes do not stay apart. A number and its inner tangent make up a dual number
// (x, t), and each partial derivative is then a dual number (p, q), by which the Reduction multiplies.
//
//   forwards     (dx, dt) (p, q) = (p dx, p dt + q dx)
//   backwards    the same with the two lanes swapped, since that is the transpose
#pragma once

#include "mpi/reduction.hpp"

namespace ebb::detail::mpi {

class DualProduct : public Reduction {
 public:
  DualProduct(std::shared_ptr<Communicator> comm, const Share& share, const Call& call);

  bool is_ready() override { return Reduction::is_ready() && values_.has_landed(); }
  void start(Direction direction, Numbers given, std::size_t lanes) override;
  Numbers finish(Direction direction, std::size_t lanes) override;

 private:
  Flight values_;  ///< The product of the dual numbers, which has the inner tangents of the result.
};

}  // namespace ebb::detail::mpi
