// Evaluates the arms of an exact test at one arbitrary point.
//
// Sums, products, quotients and the functions of <cmath> are analytic, so two expressions in them that agree at an
// arbitrary point almost certainly agree everywhere. Any other value, such as a load or a call, is an independent
// *unknown*, and gets a pseudo-random number that is the same in every compilation.
#pragma once

#include "short_cuts/points.hpp"
#include "short_cuts/sequels.hpp"

namespace ebb::compiler {

class Sampler {
 public:
  /// Where the tested numbers lie, relative to those with which they are compared.
  struct Displacement {
    double distance = 0;
    double turn = 0;  ///< The direction is u + turn * v, for two arbitrary vectors u and v.
  };

  Sampler(const TestedPoint& point, const Arms& arms, ControlFlow& control, Displacement displacement, unsigned seed);

  /// What the two arms give for one SIMD lane of one result. A value is NaN where a step of its arm is not smooth.
  struct Pair {
    double general;
    double short_cut;
    std::size_t index = 0;  ///< The position among the arms' results, or among a sequel's final steps.

    [[nodiscard]] bool agrees() const;
    [[nodiscard]] double difference() const { return agrees() ? 0 : general - short_cut; }
  };

  /// Evaluates every result. With `is_cache`, memory that the general arm writes is taken to hold that value already.
  llvm::SmallVector<Pair> results(bool is_cache);

  /// Evaluates the final steps of a sequel after each arm. After the short arm the measures count as zero,
  /// since they have no slope at the point.
  llvm::SmallVector<Pair> results(const Sequel& sequel);

  /// Returns a value's sample, once `results` has run.
  double sample(const llvm::Value& value) { return at(value, 0, 0); }

  /// Returns the operand that a select or a phi must take at this displacement, or null if that depends on an unknown.
  llvm::Value* chosen(const llvm::Instruction& choice);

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
  llvm::Constant* known(const llvm::Value& value);
  bool is_possible(const llvm::BasicBlock& from, const llvm::BasicBlock* to);
  bool is_possible(const llvm::Use& use);

  const TestedPoint& point_;
  const Arms& arms_;
  ControlFlow& control_;
  Displacement displacement_;
  unsigned seed_;
  unsigned unknowns_ = 0;
  llvm::SmallPtrSet<const llvm::Value*, 8> sequel_;
  llvm::DenseMap<std::pair<const llvm::Value*, unsigned>, double> values_;
  llvm::DenseMap<Cell, double> memory_;
  llvm::DenseMap<const llvm::BasicBlock*, bool> is_reached_;
  /// The *steady* phis, which are assumed to have the same value on every edge.
  llvm::SmallVector<std::pair<const llvm::PHINode*, unsigned>> steady_;
  llvm::SmallPtrSet<const llvm::PHINode*, 4> varying_;
};

}  // namespace ebb::compiler
