// Truncated power series in one variable r. The coefficients are sample values, or instructions that compute them.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>

namespace ebb::compiler {

inline constexpr unsigned series_order = 4;

/// Returns the name, without its suffix, of a <cmath> function whose series is known here. It is empty for any other.
llvm::StringRef series_function(const llvm::Instruction& step);

/// Arithmetic on sample values.
struct Sampled {
  using Number = double;

  static double constant(double value) { return value; }
  static double sum(double a, double b) { return a + b; }
  static double product(double a, double b) { return a * b; }
  static double inverse(double a) { return 1 / a; }
  static double call(llvm::StringRef name, double x);
};

/// The arithmetic of Sampled, emitted as instructions.
struct Emitted {
  using Number = llvm::Value*;

  [[nodiscard]] Number constant(double value) const { return llvm::ConstantFP::get(type, value); }
  Number sum(Number a, Number b) const;
  Number product(Number a, Number b) const;
  Number inverse(Number a) const { return builder.CreateFDiv(constant(1), a); }
  Number call(llvm::StringRef name, Number x) const;

  llvm::IRBuilderBase& builder;
  llvm::Type* type;
};

/// Wherever a member takes a `value`, that is its own result at r = 0.
template <class Arithmetic>
class SeriesAlgebra {
 public:
  using Number = typename Arithmetic::Number;
  using Series = std::array<Number, series_order + 1>;

  explicit SeriesAlgebra(Arithmetic arithmetic) : do_(arithmetic) {}

  [[nodiscard]] Series constant(Number value) const {
    Series series;
    series.fill(do_.constant(0));
    series[0] = value;
    return series;
  }

  /// Returns the series of a step's result from those of its operands.
  Series of(const llvm::Instruction& step, llvm::ArrayRef<Series> operands, Number value) const {
    const Series& a = operands.front();
    const llvm::StringRef name = series_function(step);
    switch (step.getOpcode()) {
      case llvm::Instruction::FAdd:
        return sum(a, operands[1], 1);
      case llvm::Instruction::FSub:
        return sum(a, operands[1], -1);
      case llvm::Instruction::FNeg:
        return sum(constant(do_.constant(0)), a, -1);
      case llvm::Instruction::FMul:
        return product(a, operands[1]);
      case llvm::Instruction::FDiv:
        return product(a, inverse(operands[1]));
      default:
        if (name == "fmuladd") return sum(product(a, operands[1]), operands[2], 1);
        return name == "pow" ? power(a, operands[1][0], value) : function(name, a, value);
    }
  }

  [[nodiscard]] Series sum(Series a, const Series& b, double sign) const {
    for (unsigned k = 0; k <= series_order; ++k) a[k] = do_.sum(a[k], times(b[k], sign));
    return a;
  }

  [[nodiscard]] Series product(const Series& a, const Series& b) const {
    Series c = constant(do_.constant(0));
    for (unsigned i = 0; i <= series_order; ++i)
      for (unsigned j = 0; i + j <= series_order; ++j) c[i + j] = do_.sum(c[i + j], do_.product(a[i], b[j]));
    return c;
  }

  [[nodiscard]] Series inverse(const Series& a) const { return power(a, do_.constant(-1), do_.inverse(a[0])); }

  [[nodiscard]] Series power(const Series& base, Number exponent, Number value) const {
    Series all = constant(value);
    for (unsigned k = 1; k <= series_order; ++k)
      all[k] = do_.product(do_.product(all[k - 1], do_.sum(exponent, do_.constant(1.0 - k))), do_.inverse(base[0]));
    return composed(base, all);
  }

  /// Applies a function of one argument that `series_function` names.
  [[nodiscard]] Series function(llvm::StringRef name, const Series& a, Number value) const {
    return name == "sqrt" ? power(a, do_.constant(0.5), value) : composed(a, derivatives(name, a[0], value));
  }

 private:
  [[nodiscard]] Number times(Number a, double factor) const { return do_.product(a, do_.constant(factor)); }

  /// g(x0 + h) is the sum of g^(k)(x0) h^k / k!.
  [[nodiscard]] Series composed(Series h, const Series& derivatives) const {
    h[0] = do_.constant(0);
    Series total = constant(derivatives[0]);
    Series term = constant(do_.constant(1));
    double factorial = 1;
    for (unsigned k = 1; k <= series_order; factorial *= ++k) {
      term = product(term, h);
      total = sum(total, product(term, constant(derivatives[k])), 1 / factorial);
    }
    return total;
  }

  [[nodiscard]] Series derivatives(llvm::StringRef name, Number x, Number y) const {
    Series all = constant(y);
    if (name.starts_with("exp")) {
      std::fill(all.begin() + 1, all.end(), do_.sum(y, do_.constant(name == "exp" ? 0 : 1)));
    } else if (name.starts_with("log")) {
      all[1] = do_.inverse(do_.sum(x, do_.constant(name == "log" ? 0 : 1)));
      for (unsigned k = 2; k <= series_order; ++k) all[k] = times(do_.product(all[k - 1], all[1]), 1.0 - k);
    } else if (name.starts_with("tan")) {
      // y' = 1 + y^2 for tan and 1 - y^2 for tanh. Leibniz's rule gives the higher derivatives of y^2.
      for (unsigned k = 1; k <= series_order; ++k) {
        all[k] = do_.constant(k == 1 ? 1 : 0);
        double weight = name == "tan" ? 1 : -1;
        for (unsigned j = 0; j < k; ++j) {
          all[k] = do_.sum(all[k], times(do_.product(all[j], all[k - 1 - j]), weight));
          weight *= (k - 1.0 - j) / (j + 1);
        }
      }
    } else {
      const std::string other = (name.starts_with("sin") ? "cos" : "sin") + name.drop_front(3).str();
      all[1] = times(do_.call(other, x), name == "cos" ? -1 : 1);
      for (unsigned k = 2; k <= series_order; ++k) all[k] = times(all[k - 2], name.ends_with("h") ? 1 : -1);
    }
    return all;
  }

  Arithmetic do_;
};

}  // namespace ebb::compiler
