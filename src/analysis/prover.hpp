// Proves linear inequalities between the integers of a function, at one point in it.
//
// The prover translates ScalarEvolution's expressions into affine forms, with a new unknown for each part that is not
// affine. It collects inequalities that are known to hold, and asks LLVM's ConstraintSystem whether they imply another.
// An answer of false means only that no proof was found.
#pragma once

#include <llvm/IR/Instructions.h>

#include <map>

#include "ir/control_flow.hpp"

namespace ebb::compiler {

/// A constant plus a multiple of each unknown. Index 0 holds the constant.
class Affine {
 public:
  Affine(std::int64_t constant = 0) : terms_{{0, constant}} {}  // NOLINT(google-explicit-constructor)
  static Affine unknown(unsigned index);

  Affine operator+(const Affine& other) const;
  Affine operator*(std::int64_t factor) const;
  Affine operator-(const Affine& other) const { return *this + (other * -1); }

  [[nodiscard]] bool is_multiple_of(std::int64_t divisor) const;
  /// Returns the row of a ConstraintSystem that says `*this <= 0`.
  [[nodiscard]] llvm::SmallVector<std::int64_t, 8> at_most_zero(unsigned unknowns) const;

 private:
  std::map<unsigned, std::int64_t> terms_;
};

/// The prover knows the branch conditions that lead to its block, and the ranges of the loop counters around that
/// block. It translates narrow integers only where they provably do not wrap. It takes 64-bit integers to be sizes and
/// addresses, which do not wrap.
class Prover {
 public:
  Prover(ControlFlow& flow, const llvm::BasicBlock& block);

  Affine translate(const llvm::SCEV* expression);
  Affine fresh() { return Affine::unknown(++unknowns_); }

  /// Translates an unsigned count, such as the index of a loop's last iteration.
  Affine translate_count(const llvm::SCEV* count);

  void assume_at_most(const Affine& a, const Affine& b) { facts_.push_back(a - b); }
  [[nodiscard]] bool at_most(const Affine& a, const Affine& b) const;
  bool holds(const llvm::Value& condition, bool outcome);

 private:
  /// Returns a comparison as pairs with `a <= b` that all hold, or nothing if it has no such form.
  std::optional<llvm::SmallVector<std::pair<Affine, Affine>, 2>> inequalities(const llvm::Value& condition,
                                                                              bool outcome);
  void assume(const llvm::Value& condition, bool outcome);
  Affine translate_modular(const llvm::SCEV* expression);
  Affine counter(const llvm::Loop& loop);
  Affine opaque(const llvm::SCEV* expression);

  ControlFlow& flow_;
  const llvm::BasicBlock& block_;
  unsigned unknowns_ = 0;
  std::vector<Affine> facts_;
  llvm::DenseMap<const void*, unsigned> names_;
};

}  // namespace ebb::compiler
