// The tangents of an inner forward derivative, which travel beside a message of a second derivative.
//
// An exchange is linear, or is a minimum or a maximum and so selects. The same exchange therefore moves the inner
// tangents, and the outer derivatives of both the numbers and those tangents, as lanes. Only a product needs more
// (dual_product.hpp).
#pragma once

#include "mpi/operand.hpp"

namespace ebb::detail::mpi {

/// The places of one operand's inner tangents. They are found at once, since the inner arena ends before the sweep.
class InnerTangents {
 public:
  InnerTangents() = default;
  InnerTangents(const Operand& operand, Arena& outer, bool is_written);

  [[nodiscard]] Numbers values() const { return read(&Place::tangent); }
  void set_values(const Numbers& all) const { write(&Place::tangent, all); }

  /// The shadows are the outer derivative's, and an empty `all` stands for zeros.
  [[nodiscard]] Numbers shadows() const { return read(&Place::shadow); }
  void set_shadows(const Numbers& all) const { write(&Place::shadow, all); }
  void add_to_shadows(Numbers amounts) const;

 private:
  struct Place {
    std::size_t entry;
    Content content;
    void* tangent;
    void* shadow;  ///< It is null if the outer derivative has none.
  };

  [[nodiscard]] Numbers read(void* Place::* which) const;
  void write(void* Place::* which, const Numbers& all) const;

  std::size_t length_ = 0;
  std::vector<Place> places_;
};

/// Puts lanes of one length side by side, number by number.
Numbers interleave(const std::vector<Numbers>& lanes);

std::vector<Numbers> split_lanes(const Numbers& all, std::size_t count);

}  // namespace ebb::detail::mpi
