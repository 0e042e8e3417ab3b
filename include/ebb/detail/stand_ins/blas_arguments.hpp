// The arguments of BLAS and LAPACK. Each type here converts from Fortran's convention and from C's, so that one body
// serves both, in either precision, with integers of any width.
#pragma once

#include <ebb/detail/dense/product.hpp>
#include <ebb/detail/stand_ins/adaptor.hpp>

/// Lists the Fortran symbols of the real routines of this name, and those of Armadillo's wrapper library.
#define EBB_DETAIL_FORTRAN(name) \
  "s" #name "_ d" #name "_ wrapper_s" #name "_ wrapper_d" #name "_ wrapper2_s" #name "_ wrapper2_d" #name "_"
#define EBB_DETAIL_BLAS(name) \
  static constexpr const char* names = EBB_DETAIL_FORTRAN(name) " cblas_s" #name " cblas_d" #name
#define EBB_DETAIL_LAPACK(name) \
  static constexpr const char* names = EBB_DETAIL_FORTRAN(name) " LAPACKE_s" #name " LAPACKE_d" #name

namespace ebb::detail::blas {

using dense::Index, dense::Layout, dense::Triangle, dense::View;

/// These call the program's own `sgemm_` and `dgemm_` as a dense::Kernel. With a CBLAS that lacks them, they use loops.
void multiply(float alpha, View<const float> a, View<const float> b, View<float> c);
void multiply(double alpha, View<const double> a, View<const double> b, View<double> c);

template <class T>
inline constexpr dense::Kernel<T> kernel = &multiply;

// NOLINTBEGIN(google-explicit-constructor): the conversions are what these types are for

struct Count {
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Count(Integer count) : value(count) {}
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  Count(const Integer* count) : value(*count) {}

  operator Index() const { return value; }

  Index value;
};

template <class T>
struct Number {
  Number(T number) : value(number) {}
  Number(const T* number) : value(*number) {}

  operator T() const { return value; }

  T value;
};

/// A parameter from which `T` is not deduced.
template <class T>
using Scalar = typename dense::Unchanged<Number<T>>::Type;

/// An option, as the capital letter that Fortran has for it.
struct Flag {
  Flag(const char* text) : Flag(*text) {}
  Flag(char any) : letter(static_cast<char>(any & ~('a' ^ 'A'))) {}

  /// CBLAS's codes start at 111 for transpositions, 121 for triangles, 131 for diagonals and 141 for sides.
  template <class Code, std::enable_if_t<std::is_enum_v<Code> || std::is_same_v<Code, int>, int> = 0>
  Flag(Code code)
      : letter("NTCNUL  NU  LR"[(4 * ((static_cast<int>(code) - 111) / 10)) + (static_cast<int>(code) % 10) - 1]) {}

  [[nodiscard]] bool is(char wanted) const { return letter == wanted; }
  [[nodiscard]] bool transposes() const { return letter != 'N'; }

  char letter;
};

// NOLINTEND(google-explicit-constructor)

struct Order {
  bool is_by_rows = false;

  template <class T>
  View<T> matrix(Index rows, Index columns, T* data, Index leading) const {
    return {Layout::with_order(is_by_rows, rows, columns, leading), data};
  }

  /// Returns a view of op(A). `rows` and `columns` are its sizes after the transposition.
  template <class T>
  View<T> matrix(Flag operation, Index rows, Index columns, T* data, Index leading) const {
    return Order{is_by_rows != operation.transposes()}.matrix(rows, columns, data, leading);
  }
};

inline Triangle triangle(Flag part, Flag diagonal = 'N') {
  return {part.is('L'), diagonal.is('U') ? Triangle::Diagonal::ones : Triangle::Diagonal::stored};
}

/// Calls `Routine::run(order, arguments...)`. Fortran passes no storage order, and appends the lengths of its strings.
template <class Routine>
struct WithOrder {  // NOLINT(bugprone-crtp-constructor-accessibility): nothing makes one
  template <class Original, class First, class... Rest, class Same = Routine>
  static auto call(Original /*original*/, First* first, Rest... rest) -> decltype(Same::run(Order(), first, rest...)) {
    return Routine::run(Order(), first, rest...);
  }

  template <class Original, class Code, class... Rest, class Same = Routine,
            std::enable_if_t<!std::is_pointer_v<Code>, int> = 0>
  static auto call(Original /*original*/, Code order, Rest... rest) -> decltype(Same::run(Order(), rest...)) {
    constexpr int row_major = 101;
    return Routine::run(Order{static_cast<int>(order) == row_major}, rest...);
  }
};

}  // namespace ebb::detail::blas
