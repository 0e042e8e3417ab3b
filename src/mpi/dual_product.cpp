#include "mpi/dual_product.hpp"

#include <ebb/detail/tape/messages.hpp>
#include <ebb/dual.hpp>

#include "mpi/inner_tangents.hpp"

namespace ebb::detail::mpi {
namespace {

constexpr Arithmetic dual_arithmetic{2, &scale_values<Dual<double>>};

Numbers with_lanes_swapped(Numbers pairs) {
  for (std::size_t index = 0; index < pairs.size(); index += 2) std::swap(pairs[index], pairs[index + 1]);
  return pairs;
}

}  // namespace

DualProduct::DualProduct(std::shared_ptr<Communicator> comm, const Share& share, const Call& call)
    : Reduction(std::move(comm), share, call, Operation::product, dual_arithmetic) {}

// Under a gradient, the inner tangents are the only lane that goes forwards.
void DualProduct::start(Direction direction, Numbers given, std::size_t lanes) {
  if (direction == Direction::reverse) return Reduction::start(direction, with_lanes_swapped(std::move(given)), lanes);
  const std::vector<Numbers> parts = split_lanes(given, lanes);
  for (std::size_t index = 0; index < parts.back().size(); ++index) packet(index)[head_size + 1] = parts.back()[index];
  reduce_values(values_);
  lanes == 1 ? linearise() : Reduction::start(direction, interleave({parts[0], parts[1]}), 2);
}

Numbers DualProduct::finish(Direction direction, std::size_t lanes) {
  if (direction == Direction::reverse) return with_lanes_swapped(Reduction::finish(direction, lanes));
  std::vector<Numbers> parts = lanes == 1 ? std::vector<Numbers>() : split_lanes(Reduction::finish(direction, 2), 2);
  parts.push_back(split_lanes(values_.take(), packet_size()).back());
  return interleave(parts);
}

}  // namespace ebb::detail::mpi
