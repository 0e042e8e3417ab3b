// Emits the limit and the slope of a formula at a tested point, even where the formula is 0 / 0 there.
//
//   expm1(x) / x = (r + r^2 / 2 + ...) / r = 1 + r / 2 + ...      at x = 0 + r
//
// One of the tested numbers moves by r, and each step that depends on it becomes a Laurent series in r. Every
// coefficient is both an instruction and a sample value. A sum whose samples cancel is taken to be zero (sampler.hpp),
// which is how a power of r comes to divide out.
#pragma once

#include "prepare/series.hpp"
#include "short_cuts/sampler.hpp"

namespace ebb::compiler {

/// The arms as evaluated at the point, and just beside it, where they show which branches the general arm takes.
struct Samples {
  Samples(const TestedPoint& point, const Arms& arms, ControlFlow& control);

  Sampler at;
  Sampler beside;
};

class Expansion {
 public:
  /// Returns a value in a form that the builder's position may use, or null if there is none.
  using Fetch = llvm::function_ref<llvm::Value*(llvm::Value*)>;

  /// The number of equality `moved` moves.
  Expansion(const TestedPoint& point, std::size_t moved, const Arms& arms, Samples& samples, Emitted code, Fetch fetch);

  struct Line {
    llvm::Value* limit;
    llvm::Value* slope;
  };

  /// Returns nothing if the value has a pole, or has a step whose series is not known.
  std::optional<Line> line_of(llvm::Value& value);

 private:
  struct Arithmetic {
    struct Number {
      double sample;
      llvm::Value* code;
    };

    [[nodiscard]] Number constant(double value) const { return {value, emitted.constant(value)}; }
    [[nodiscard]] Number sum(Number a, Number b) const;
    [[nodiscard]] Number product(Number a, Number b) const;
    [[nodiscard]] Number inverse(Number a) const { return {1 / a.sample, emitted.inverse(a.code)}; }
    [[nodiscard]] Number call(llvm::StringRef name, Number x) const;

    Emitted emitted;
  };
  using Algebra = SeriesAlgebra<Arithmetic>;

  /// r^low (terms[0] + terms[1] r + ...), of which the first `known` terms are right.
  struct Laurent {
    Algebra::Series terms;
    int low = 0;
    int known = series_order + 1;
  };

  bool moves(const llvm::Value& value, unsigned depth);
  std::optional<Laurent> of(llvm::Value& value);
  std::optional<Laurent> fixed(llvm::Value& value);
  std::optional<Laurent> computed(llvm::Instruction& step);
  std::optional<Laurent> called(const llvm::CallBase& call, llvm::ArrayRef<Laurent> operands);
  [[nodiscard]] std::optional<Laurent> function(llvm::StringRef name, const Laurent& a) const;
  [[nodiscard]] std::optional<Laurent> power(const Laurent& base, const Laurent& exponent) const;
  [[nodiscard]] std::optional<Laurent> inverse(const Laurent& a) const;
  [[nodiscard]] Laurent sum(const Laurent& a, const Laurent& b, double sign) const;
  [[nodiscard]] Laurent product(const Laurent& a, const Laurent& b) const;
  [[nodiscard]] Laurent starting_at(int low, Laurent a) const;
  [[nodiscard]] Laurent trimmed(Laurent a) const;

  const TestedPoint& point_;
  std::size_t moved_;
  Samples& samples_;
  Arithmetic do_;
  Algebra algebra_;
  Fetch fetch_;
  /// Maps each phi or select that takes a result to what the general arm gives it.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> generals_;
  llvm::DenseMap<const llvm::Value*, bool> moves_;
  llvm::DenseMap<const llvm::Value*, std::optional<Laurent>> series_;
};

}  // namespace ebb::compiler
