// Evaluates the arms of an exact test at one arbitrary point.
//
// Sums, products, quotients and the functions of <cmath> are analytic, so two expressions in them that agree at an
// arbitrary point almost certainly agree everywhere. Any other value, such as a load or a call, is an independent
// *unknown*, and gets a pseudo-random number that is the same in every compilation.
#pragma once

#include "short_cuts/arms.hpp"

namespace ebb::compiler {

class Sampler {
 public:
  /// The tested number lies `distance` away from the one with which it is compared.
  Sampler(const ExactTest& test, const Arms& arms, ControlFlow& control, double distance, unsigned seed);

  /// What the two arms give for one SIMD lane of one result. A value is NaN where a step of its arm is not smooth.
  struct Pair {
    double general;
    double short_cut;

    [[nodiscard]] bool agrees() const;
    [[nodiscard]] double difference() const { return agrees() ? 0 : general - short_cut; }
  };

  /// Evaluates every result. With `is_cache`, memory that the general arm writes is taken to hold that value already.
  llvm::SmallVector<Pair> results(bool is_cache);

 private:
  using Cell = std::pair<const llvm::SCEV*, std::int64_t>;

  void restart(bool is_cache);
  Cell cell_of(const llvm::Instruction& access, unsigned lane) const;
  double stored(const Cell& cell);
  double at(const llvm::Value& value, unsigned lane, unsigned depth);
  double computed(const llvm::Instruction& step, unsigned lane, unsigned depth);
  double merged(const llvm::PHINode& phi, unsigned lane, unsigned depth);
  double of_complex(const llvm::ExtractValueInst& part, unsigned depth);
  double called(const llvm::CallBase& call, unsigned depth);
  double unknown();

  const ExactTest& test_;
  const Arms& arms_;
  ControlFlow& control_;
  double distance_;
  unsigned seed_;
  unsigned unknowns_ = 0;
  llvm::DenseMap<std::pair<const llvm::Value*, unsigned>, double> values_;
  llvm::DenseMap<Cell, double> memory_;
  /// The *steady* phis, which are assumed to have the same value on every edge.
  llvm::SmallVector<std::pair<const llvm::PHINode*, unsigned>> steady_;
  llvm::SmallPtrSet<const llvm::PHINode*, 4> varying_;
};

}  // namespace ebb::compiler
