// The overloads and traits that the standard library and Eigen need in order to compute with Ebb's numbers.
#pragma once

#include <ebb/detail/tape/complex.hpp>
#include <limits>

// The functions are also declared in std, because existing code writes std::sin(x).
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
#define EBB_DETAIL_USING(name) using ebb::detail::maths::name;
#define EBB_DETAIL_USING_FIRST(name, Partials) EBB_DETAIL_USING(name)
EBB_DETAIL_FUNCTIONS(EBB_DETAIL_USING_FIRST)
EBB_DETAIL_QUESTIONS(EBB_DETAIL_USING)
using ebb::detail::maths::max, ebb::detail::maths::min, ebb::detail::maths::ldexp, ebb::detail::maths::scalbn,
    ebb::detail::maths::frexp, ebb::detail::maths::modf, ebb::detail::maths::polar;
#undef EBB_DETAIL_USING
#undef EBB_DETAIL_USING_FIRST
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

// Eigen's templates are declared here, so that Eigen may be included before this header, after it, or not at all.
namespace Eigen {  // NOLINT(readability-identifier-naming)
template <class T>
struct NumTraits;
template <class T>
struct GenericNumTraits;
template <class A, class B, class Operation>
struct ScalarBinaryOpTraits;
template <class Scalar, int Rows, int Columns, int Options, int MostRows, int MostColumns>
class Matrix;
namespace internal {
template <class Expression>
struct evaluator;  // NOLINT(readability-identifier-naming)
template <class Entry, class Load, class Index, int Side, int Mode, bool Conjugates, int Order>
struct triangular_solve_vector;  // NOLINT(readability-identifier-naming)
template <class Triangle, class Loads, int Mode, int Half, int Order>
struct sparse_solve_triangular_selector;  // NOLINT(readability-identifier-naming)
}  // namespace internal
}  // namespace Eigen

namespace ebb::detail {

// NOLINTBEGIN(readability-identifier-naming): Eigen's names
template <class Number>
struct EigenTraits : Eigen::GenericNumTraits<Number> {
  enum : std::uint8_t { RequireInitialization = 1, ReadCost = 1, AddCost = 8, MulCost = 8 };
  static Number dummy_precision() { return Eigen::NumTraits<ScalarOf<Number>>::dummy_precision(); }
};

template <class Number>
struct EigenResult {
  using ReturnType = Number;
};
// NOLINTEND(readability-identifier-naming)

// Eigen's substitutions skip an entry that is zero, and with it that entry's derivative. The substitutions below do
// not.
inline constexpr int eigen_lower = 0x1;
inline constexpr int eigen_unit_diagonal = 0x4;

/// Divides by a pivot, but leaves a zero entry alone at a zero pivot, as Eigen does.
template <class Number>
void divide_by_pivot(Number& entry, const Number& pivot) {
  if (pivot != 0 || entry != 0) entry /= pivot;
}

template <class Number, int Mode, bool IsRowMajor>
struct DenseSubstitution {
  static void run(std::ptrdiff_t size, const Number* a, std::ptrdiff_t stride, Number* b) {
    const auto place = [&](std::ptrdiff_t step) { return (Mode & eigen_lower) != 0 ? step : size - 1 - step; };
    for (std::ptrdiff_t step = 0; step < size; ++step) {
      const std::ptrdiff_t j = place(step);
      if ((Mode & eigen_unit_diagonal) == 0) divide_by_pivot(b[j], a[(j * stride) + j]);
      for (std::ptrdiff_t later = step + 1; later < size; ++later) {
        const std::ptrdiff_t i = place(later);
        b[i] -= b[j] * a[IsRowMajor ? (i * stride) + j : (j * stride) + i];
      }
    }
  }
};

/// Solves with a sparse triangular matrix that is stored by columns.
template <int Mode, bool IsLower>
struct SparseSubstitution {
  template <class Triangle, class Loads>
  static void run(const Triangle& triangle, Loads& loads) {
    const Eigen::internal::evaluator<Triangle> entries(triangle);
    using Entry = typename Eigen::internal::evaluator<Triangle>::InnerIterator;
    for (std::ptrdiff_t load = 0; load < loads.cols(); ++load)
      for (std::ptrdiff_t step = 0; step < triangle.cols(); ++step) {
        const std::ptrdiff_t j = IsLower ? step : triangle.cols() - 1 - step;
        auto& solved = loads.coeffRef(j, load);
        for (Entry entry(entries, j); entry && (Mode & eigen_unit_diagonal) == 0; ++entry)
          if (entry.index() == j) divide_by_pivot<typename Loads::Scalar>(solved, entry.value());
        for (Entry entry(entries, j); entry; ++entry)
          if (IsLower ? entry.index() > j : entry.index() < j)
            loads.coeffRef(entry.index(), load) -= solved * entry.value();
      }
  }
};

}  // namespace ebb::detail

/// Specialises the traits of the standard library and Eigen for a class template of numbers. Use it at file scope.
#define EBB_DETAIL_TRAITS(Parameters, Number)                                                                          \
  namespace std {                                                                                                      \
  template <Parameters>                                                                                                \
  struct numeric_limits<Number> : numeric_limits<ebb::detail::ScalarOf<Number>> {};                                    \
  template <Parameters>                                                                                                \
  complex<Number> sqrt(const complex<Number>& z) {                                                                     \
    return ebb::detail::maths::complex_sqrt(z);                                                                        \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> asin(const complex<Number>& z) {                                                                     \
    return ebb::detail::maths::complex_asin(z);                                                                        \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> acos(const complex<Number>& z) {                                                                     \
    return ebb::detail::maths::complex_acos(z);                                                                        \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> asinh(const complex<Number>& z) {                                                                    \
    return ebb::detail::maths::complex_asinh(z);                                                                       \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> acosh(const complex<Number>& z) {                                                                    \
    return ebb::detail::maths::complex_acosh(z);                                                                       \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> pow(const complex<Number>& z, const Number& power) {                                                 \
    return ebb::detail::maths::complex_pow(z, power);                                                                  \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> pow(const complex<Number>& z, const complex<Number>& power) {                                        \
    return ebb::detail::maths::complex_pow(z, power);                                                                  \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> pow(const Number& x, const complex<Number>& power) {                                                 \
    return ebb::detail::maths::complex_pow(x, power);                                                                  \
  }                                                                                                                    \
  }                                                                                                                    \
  namespace Eigen {                                                                                                    \
  template <Parameters>                                                                                                \
  struct NumTraits<Number> : ebb::detail::EigenTraits<Number> {};                                                      \
  template <Parameters, class Operation>                                                                               \
  struct ScalarBinaryOpTraits<Number, ebb::detail::ScalarOf<Number>, Operation> : ebb::detail::EigenResult<Number> {}; \
  template <Parameters, class Operation>                                                                               \
  struct ScalarBinaryOpTraits<ebb::detail::ScalarOf<Number>, Number, Operation> : ebb::detail::EigenResult<Number> {}; \
  namespace internal {                                                                                                 \
  template <Parameters, class Index, int Mode, bool Conjugates>                                                        \
  struct triangular_solve_vector<Number, Number, Index, 1, Mode, Conjugates, 0>                                        \
      : ebb::detail::DenseSubstitution<Number, Mode, false> {};                                                        \
  template <Parameters, class Index, int Mode, bool Conjugates>                                                        \
  struct triangular_solve_vector<Number, Number, Index, 1, Mode, Conjugates, 1>                                        \
      : ebb::detail::DenseSubstitution<Number, Mode, true> {};                                                         \
  template <Parameters, class Triangle, int Mode, int R, int C, int O, int MR, int MC>                                 \
  struct sparse_solve_triangular_selector<Triangle, Matrix<Number, R, C, O, MR, MC>, Mode, 1, 0>                       \
      : ebb::detail::SparseSubstitution<Mode, true> {};                                                                \
  template <Parameters, class Triangle, int Mode, int R, int C, int O, int MR, int MC>                                 \
  struct sparse_solve_triangular_selector<Triangle, Matrix<Number, R, C, O, MR, MC>, Mode, 2, 0>                       \
      : ebb::detail::SparseSubstitution<Mode, false> {};                                                               \
  }                                                                                                                    \
  }
