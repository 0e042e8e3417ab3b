// Compares the arms of a test at, and near, the point where the tested numbers are equal. The *gap* is the difference
// between the arms' results at a distance h from that point. If the arms have the same value and slope there, halving h
// divides the gap by at least four. If only their values agree, it divides the gap by two.
#pragma once

#include "short_cuts/arms.hpp"

namespace ebb::compiler {

class Judge {
 public:
  Judge(const ExactTest& test, const Arms& arms, ControlFlow& control) : test_(test), arms_(arms), control_(control) {}

  /// Whether the arms give the same results where the numbers are equal. With `is_cache`, memory that the general arm
  /// writes is taken to hold the written value already.
  [[nodiscard]] bool arms_agree(bool is_cache) const;

  /// Whether two arms that agree in value differ in slope, so that their gap shrinks more slowly than h squared.
  [[nodiscard]] bool have_other_slopes() const;

  /// Whether the general arm tends to the short cut's value from both sides, with a single slope that the short cut
  /// lacks. The general arm need not be defined at the point itself.
  [[nodiscard]] bool has_other_slope_in_limit() const;

 private:
  [[nodiscard]] llvm::SmallVector<double> gaps(double distance) const;

  const ExactTest& test_;
  const Arms& arms_;
  ControlFlow& control_;
};

}  // namespace ebb::compiler
