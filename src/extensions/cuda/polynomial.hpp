// A polynomial in numbered unknowns, with integer coefficients.
#pragma once

#include <llvm/ADT/STLExtras.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace ebb::compiler {

class Polynomial {
 public:
  using Unknown = unsigned;
  using Product = std::vector<Unknown>;  ///< The factors of one term, in sorted order.

  Polynomial(std::int64_t constant = 0) { add({}, constant); }

  static Polynomial of(Unknown unknown) {
    Polynomial result;
    result.add({unknown}, 1);
    return result;
  }

  void add(const Product& product, std::int64_t coefficient) {
    std::int64_t& sum = terms_[product];
    llvm::AddOverflow(sum, coefficient, sum);
    if (sum == 0) terms_.erase(product);
  }

  Polynomial operator+(const Polynomial& other) const {
    Polynomial sum = *this;
    for (const auto& [product, coefficient] : other.terms_) sum.add(product, coefficient);
    return sum;
  }

  Polynomial operator*(const Polynomial& other) const {
    Polynomial result;
    for (const auto& [left, a] : terms_)
      for (const auto& [right, b] : other.terms_) {
        Product product;
        std::ranges::merge(left, right, std::back_inserter(product));
        std::int64_t coefficient = 0;
        llvm::MulOverflow(a, b, coefficient);
        result.add(product, coefficient);
      }
    return result;
  }

  Polynomial operator-(const Polynomial& other) const { return *this + (other * -1); }
  bool operator==(const Polynomial& other) const = default;

  [[nodiscard]] std::int64_t constant_term() const { return terms_.contains({}) ? terms_.at({}) : 0; }
  [[nodiscard]] std::optional<std::int64_t> as_constant() const {
    return *this == constant_term() ? std::optional(constant_term()) : std::nullopt;
  }

  [[nodiscard]] const std::map<Product, std::int64_t>& terms() const { return terms_; }

 private:
  std::map<Product, std::int64_t> terms_;
};

}  // namespace ebb::compiler
