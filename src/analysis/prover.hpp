// Proves linear inequalities between the integers of a function, at one point in it.
#pragma once

#include <llvm/IR/Instructions.h>

#include <map>

#include "core/control_flow.hpp"

namespace ebb::compiler {

/// A constant plus a multiple of each unknown. Unknown 0 is the constant one.
class Affine {
 public:
  Affine(std::int64_t constant = 0) : terms_{{0, constant}} {}  // NOLINT(google-explicit-constructor)
  static Affine unknown(unsigned index);

  Affine operator+(const Affine& other) const;
  Affine operator*(std::int64_t factor) const;
  Affine operator-(const Affine& other) const { return *this + (other * -1); }

  [[nodiscard]] bool is_multiple_of(std::int64_t divisor) const;
  [[nodiscard]] llvm::SmallVector<std::int64_t, 8> at_most_zero(unsigned unknowns) const;

 private:
  std::map<unsigned, std::int64_t> terms_;
};

/// Knows the branch conditions that lead to its block and the ranges of the loop counters around it.
/// Narrow integers are translated only where they provably do not wrap. 64-bit ones are sizes and
/// addresses, and are taken not to.
class Prover {
 public:
  Prover(ControlFlow& flow, const llvm::BasicBlock& block);

  Affine translate(const llvm::SCEV* expression);
  Affine fresh() { return Affine::unknown(++unknowns_); }

  /// The index of a loop's last iteration, if the loop is entered.
  Affine translate_count(const llvm::SCEV* count);

  void assume_at_most(const Affine& a, const Affine& b) { facts_.push_back(a - b); }
  [[nodiscard]] bool at_most(const Affine& a, const Affine& b) const;
  bool holds(const llvm::Value& condition, bool outcome);

 private:
  /// A comparison as `a <= b` pairs that all hold, or nothing if it cannot be put so.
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
