// Implements Clad's interface on top of Ebb. Compile with ebb++. docs/clad.md lists the differences.
#pragma once

#include <clad/Differentiator/BuiltinDerivatives.h>
#include <clad/Differentiator/Matrix.h>
#include <clad/Differentiator/NumericalDiff.h>
#include <clad/Differentiator/Tape.h>

// Programs that were written for Clad rely on these headers being included.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ebb/detail/clad/function.hpp>
#include <ebb/detail/clad/zeros.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace clad {

enum order { first = 1, second = 2, third = 3 };

/// The options of a request, which share one integer with the order. Only the first two have an effect, and the
/// last is refused. The others choose among Clad's own analyses.
enum opts : unsigned {
  vector_mode = 1U << 8U,
  diagonal_only = 1U << 9U,
  use_enzyme = 1U << 10U,
  enable_tbr = 1U << 11U,
  disable_tbr = 1U << 12U,
  enable_va = 1U << 13U,
  disable_va = 1U << 14U,
  enable_ua = 1U << 15U,
  disable_ua = 1U << 16U,
  immediate_mode = 1U << 17U,
};

/// What `differentiate` returns for a function of the type `F`.
template <class F, class Owned = ebb::detail::NoObject>
using CladFunction = ebb::detail::CladFunction<ebb::detail::CladKind::forward, F, Owned>;

}  // namespace clad
// NOLINTEND(readability-identifier-naming)

namespace ebb::detail {

template <CladKind Asked, unsigned... Option>
struct CladOptions {
  static constexpr unsigned all = (Option | ... | 0U);
  static constexpr int order = std::max(static_cast<int>(all % clad::vector_mode), 1);
  static constexpr bool is_vector = (all & clad::vector_mode) != 0;
  static constexpr bool is_diagonal = (all & clad::diagonal_only) != 0;

  static_assert(order == 1 || (Asked == CladKind::forward && !is_vector),
                "only clad::differentiate takes an order, and not in vector mode");
  static_assert(order <= highest_order, "clad::differentiate takes an order from 1 to 8");
  static_assert(!is_vector || Asked == CladKind::forward, "vector_mode is an option of clad::differentiate");
  static_assert(!is_diagonal || Asked == CladKind::hessian, "diagonal_only is an option of clad::hessian");
  static_assert((all & clad::immediate_mode) == 0,
                "Ebb makes no derivative for a constant expression; remove immediate_mode, and call the derivative at "
                "run time");

  static constexpr CladKind kind = [] {
    if (is_vector) return CladKind::vector;
    return is_diagonal ? CladKind::diagonal : Asked;
  }();
};

}  // namespace ebb::detail

// Defines one of Clad's requests. Its list of inputs is a string or one index. The plugin reads the list, and fills in
// the summary.
#define EBB_DETAIL_CLAD_REQUEST(name, asked)                                                                      \
  template <unsigned... Option, class F, class List = const char*,                                                \
            class Options = ebb::detail::CladOptions<ebb::detail::CladKind::asked, Option...>,                    \
            class Site = ebb::detail::Unresolved>                                                                 \
  EBB_DETAIL_MARK(request)                                                                                        \
  ebb::detail::CladFunctionOf<Options::kind, F> name(F&& f, List /*list*/ = "", const char* summary = nullptr) {  \
    return ebb::detail::CladFunctionOf<Options::kind, F>::template make<Options::order, Site>(std::forward<F>(f), \
                                                                                              summary);           \
  }

namespace clad {

/// `differentiate(f, list).execute(arguments...)` returns the derivative with respect to one number. In vector mode,
/// `execute` also takes a result for each input.
EBB_DETAIL_CLAD_REQUEST(differentiate, forward)

/// `gradient(f, list).execute(arguments..., adjoints...)` adds the gradient to the adjoints.
EBB_DETAIL_CLAD_REQUEST(gradient, gradient)

/// `hessian(f, list).execute(arguments..., entries)` adds the Hessian to the entries, by rows.
EBB_DETAIL_CLAD_REQUEST(hessian, hessian)

/// `jacobian(f, list).execute(arguments..., matrices...)` fills one matrix for each array, with the derivatives of its
/// entries with respect to all inputs.
EBB_DETAIL_CLAD_REQUEST(jacobian, jacobian)

/// `estimate_error(f, list).execute(arguments..., adjoints..., total)` adds the gradient to the adjoints, and the
/// rounding error to the total.
EBB_DETAIL_CLAD_REQUEST(estimate_error, error)

}  // namespace clad
