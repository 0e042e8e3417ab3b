// Stand-ins for routines of LAPACK that have no derivative here. Libraries such as Armadillo call them to choose a
// method or to fall back on, so a call is not a compile-time error, and fails at run time only if its derivative is
// needed.
#pragma once

#include <ebb/detail/stand_ins/lapack_calls.hpp>

namespace ebb::detail::blas {

/// Returns a number that depends on each real array. It reads them only if `never` is true, since they may be empty.
template <class... Arguments>
double witness_among(bool never, Arguments... arguments) {
  const auto first = [&](auto argument) -> double {
    if constexpr (is_real_array<decltype(argument)>) return never ? *argument : 0;
    return 0;
  };
  return (first(arguments) + ...);
}

/// Returns false, in a way that the optimiser cannot see.
EBB_CONSTANT inline bool never() { return false; }

}  // namespace ebb::detail::blas

namespace ebb::detail::stand_ins {

/// Stands in for the estimators of a condition number. The estimate is the last real array in C, and the one before the
/// workspace in Fortran.
struct LapackCondition {
#define EBB_DETAIL_BOTH(name) EBB_DETAIL_FORTRAN(name) " LAPACKE_s" #name " LAPACKE_d" #name
  static constexpr const char* names = EBB_DETAIL_BOTH(gecon) " " EBB_DETAIL_BOTH(gbcon) " " EBB_DETAIL_BOTH(
      pocon) " " EBB_DETAIL_BOTH(trcon) " " EBB_DETAIL_BOTH(sycon);

  template <class Original, class First, class... Rest>
  static auto call(Original /*original*/, First first, Rest... rest) {
    constexpr int position = blas::last_position<blas::IsRealArray, Rest...>() - std::is_pointer_v<First>;
    std::tuple own(rest...);
    auto* estimate = std::get<position>(own);
    std::remove_pointer_t<decltype(estimate)> found = 0;
    std::get<position>(own) = &found;
    const auto finish = [&] {
      *estimate = checked(found, true, blas::witness_among(blas::never(), rest...),
                          "LAPACK's estimate of a condition number has no derivative; use the singular values, or wrap "
                          "the estimate in ebb::constant");
    };
    const auto run = [&](auto... arguments) { return call_passively<Original>(first, arguments...); };
    if constexpr (std::is_void_v<typename Original::Result>) {
      std::apply(run, own);
      finish();
    } else {
      const auto status = std::apply(run, own);
      finish();
      return status;
    }
  }
};

struct LapackWithoutDerivative {
  static constexpr const char* names =
      EBB_DETAIL_BOTH(gelsd) " " EBB_DETAIL_BOTH(gesvx) " " EBB_DETAIL_BOTH(posvx) " " EBB_DETAIL_BOTH(
          gbsvx) " " EBB_DETAIL_BOTH(sytrf) " " EBB_DETAIL_BOTH(sytrs) " " EBB_DETAIL_BOTH(sytri);
#undef EBB_DETAIL_BOTH

  template <class Original, class... Arguments>
  static auto call(Original /*original*/, Arguments... arguments) {
    const bool never = blas::never();
    const bool* flag = checked(&never, true, blas::witness_among(never, arguments...),
                               "Ebb has no derivative for this routine of LAPACK; solve a regular system with gesv, "
                               "posv or gels, or write a rule");
    if (*flag) __builtin_trap();
    return call_passively<Original>(arguments...);
  }
};

/// `ilaenv` returns only block sizes, so it needs no derivative.
struct LapackSettings {
  static constexpr const char* names = "ilaenv_ wrapper_ilaenv_ wrapper2_ilaenv_";

  template <class Original, class... Arguments>
  static auto call(Original /*original*/, Arguments... arguments) {
    return call_passively<Original>(arguments...);
  }
};

}  // namespace ebb::detail::stand_ins
