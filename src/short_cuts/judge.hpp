// Compares the arms of a test at, and near, the point where the tested numbers are equal. The *gap* is the difference
// between the arms' results at a distance h from that point. If the arms have the same value and slope there, halving h
// divides the gap by at least four. If only their values agree, it divides the gap by two.
#pragma once

#include "short_cuts/sampler.hpp"

namespace ebb::compiler {

class Judge {
 public:
  Judge(const TestedPoint& point, const Arms& arms, ControlFlow& control)
      : point_(point), arms_(arms), control_(control) {}

  /// Whether the arms give the same results where the numbers are equal. With `is_cache`, memory that the general arm
  /// writes is taken to hold the written value already.
  [[nodiscard]] bool arms_agree(bool is_cache) const;

  /// Whether two arms that agree in value differ in slope, so that their gap shrinks more slowly than h squared.
  [[nodiscard]] bool have_other_slopes() const;

  /// Whether every result of the general arm tends to that of the short cut.
  [[nodiscard]] bool arms_converge() const;

  /// A result has a *removable singularity* if the general arm gives 0 / 0 there, but tends to the short cut's value.
  struct Removable {
    llvm::SmallVector<std::size_t> positions;
    bool loses_slope = false;  ///< The limit of one of them has a slope that the short cut lacks.
  };

  /// Given a sequel, this judges that sequel's final steps in place of the arms' own results.
  [[nodiscard]] Removable removable(const Sequel* sequel = nullptr) const;

 private:
  [[nodiscard]] llvm::SmallVector<Sampler::Pair> pairs(Sampler::Displacement displacement,
                                                       const Sequel* sequel = nullptr) const;

  const TestedPoint& point_;
  const Arms& arms_;
  ControlFlow& control_;
};

}  // namespace ebb::compiler
