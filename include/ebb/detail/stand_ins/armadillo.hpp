// Stand-ins for the tests by which Armadillo picks a method. The method for a diagonal, triangular, banded or symmetric
// matrix reads only some entries, and would lose the derivatives of the others. So these tests say that an active
// matrix has no structure.
#pragma once

#include <ebb/detail/stand_ins/adaptor.hpp>

namespace ebb::detail {

template <class Matrix>
auto is_active_matrix(const Matrix& a) -> decltype(a.memptr(), true) {
  return a.n_elem > 0 && derivative_order(std::abs(a.memptr()[a.n_elem - 1])) > 0;
}

/// Any other argument of a test is a size or a result.
template <class... Others>
bool is_active_matrix(const Others&... /*others*/) {
  return false;
}

namespace stand_ins {

struct ArmadilloStructure {
  static constexpr const char* names =
      "arma::trimat_helper::is_triu arma::trimat_helper::is_tril arma::band_helper::is_band "
      "arma::band_helper::is_band_lower arma::band_helper::is_band_upper arma::sympd_helper::guess_sympd "
      "arma::sym_helper::guess_sympd arma::sym_helper::is_approx_sym";
  static constexpr const char* callers = "library";

  template <class Original, class... Arguments>
  static bool call(Original original, Arguments&&... arguments) {
    return !(is_active_matrix(arguments) || ...) && original(arguments...);
  }
};

struct ArmadilloDiagonal {
  static constexpr const char* names = "arma::Base::is_diagmat";
  static constexpr const char* callers = "library";

  template <class Original, class Expression>
  static bool call(Original original, const Expression& a) {
    return !is_active_matrix(a.get_ref()) && original(a);
  }
};

struct ArmadilloSymmetry {
  static constexpr const char* names = "arma::sympd_helper::analyse_matrix arma::sym_helper::analyse_matrix";

  template <class Original, class Matrix>
  static void call(Original original, bool& is_symmetric, bool& is_positive, const Matrix& a) {
    is_symmetric = is_positive = false;
    if (!is_active_matrix(a)) original(is_symmetric, is_positive, a);
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail
