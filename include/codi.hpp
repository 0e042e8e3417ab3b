// CoDiPack's interface on Ebb's runtime tape. It is header-only, and works with any C++17 compiler. See
// docs/codipack.md.
#pragma once

// Each of these settings would change a result or need another library, so none may be ignored.
#if (defined(CODI_CheckTapeActivity) && !CODI_CheckTapeActivity) ||           \
    (defined(CODI_ReversalZeroesAdjoints) && !CODI_ReversalZeroesAdjoints) || \
    (defined(CODI_CopyOptimization) && !CODI_CopyOptimization) ||             \
    (defined(CODI_IgnoreInvalidJacobians) && CODI_IgnoreInvalidJacobians) ||  \
    (defined(CODI_ImplicitConversion) && CODI_ImplicitConversion)
#error \
    "Ebb has only the defaults of CODI_CheckTapeActivity, CODI_ReversalZeroesAdjoints, CODI_CopyOptimization, CODI_IgnoreInvalidJacobians and CODI_ImplicitConversion; remove the definition"
#endif
#if defined(CODI_EnableOpDiLib) && CODI_EnableOpDiLib
#error "Ebb's <codi.hpp> needs no OpDiLib; remove it, and use RealReverseIndexOpenMP in plain OpenMP regions"
#endif
#if defined(CODI_EnableEnzyme) && CODI_EnableEnzyme
#error "Ebb's <codi.hpp> has no helper for Enzyme; use an ExternalFunctionHelper with a derivative from ebb++"
#endif

#include <ebb/detail/codi/aggregates.hpp>
#include <ebb/detail/codi/drivers.hpp>
#include <ebb/detail/codi/eigen.hpp>
#include <ebb/detail/codi/files.hpp>
#include <ebb/detail/codi/helpers.hpp>
#include <ebb/detail/codi/vectors.hpp>

// Programs rely on CoDiPack to include these.
#include <cmath>
#include <iomanip>
#include <sstream>
#if defined(CODI_EnableEigen) && CODI_EnableEigen
#include <Eigen/Eigen>
#endif

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
#define CODI_MAJOR_VERSION 3
#define CODI_MINOR_VERSION 1
#define CODI_BUILD_VERSION 1
#define CODI_VERSION "3.1.1"
#ifndef CODI_SpecializeStdComplex
#define CODI_SpecializeStdComplex 1
#endif
#define CODI_INLINE inline
#define CODI_NO_INLINE [[gnu::noinline]]

namespace codi {

template <class... Any>
void CODI_UNUSED(const Any&...) {}

template <class Real, class Gradient = Real>
using RealForwardGen = ActiveType<ForwardEvaluation<Real, Gradient>>;
using RealForward = RealForwardGen<double>;
template <std::size_t Dim>
using RealForwardVec = RealForwardGen<double, Direction<double, Dim>>;

// An unchecked type has a tape of its own, as in CoDiPack, but Ebb checks it like any other.
#define EBB_DETAIL_FAMILY(Name, stores_primals, reuses_indices)                                  \
  template <class Real, class Gradient = Real>                                                   \
  using Name##Gen = ActiveType<ReverseTape<Real, Gradient, stores_primals, reuses_indices>>;     \
  template <class Real, class Gradient = Real>                                                   \
  using Name##UncheckedGen =                                                                     \
      ActiveType<ReverseTape<Real, Gradient, stores_primals, reuses_indices, struct Unchecked>>; \
  template <std::size_t Dim>                                                                     \
  using Name##Vec = Name##Gen<double, Direction<double, Dim>>;                                   \
  using Name##Unchecked = Name##UncheckedGen<double>;                                            \
  using Name = Name##Gen<double>;
EBB_DETAIL_FAMILY(RealReverse, false, false)
EBB_DETAIL_FAMILY(RealReverseIndex, false, true)
EBB_DETAIL_FAMILY(RealReversePrimal, true, false)
EBB_DETAIL_FAMILY(RealReversePrimalIndex, true, true)
#undef EBB_DETAIL_FAMILY

// Counting the holders of an index would need a lock for each copy, so these types do not reuse indices.
template <class Real, class Gradient = Real>
using RealReverseIndexOpenMPGen = ActiveType<ReverseTape<Real, Gradient, false, false, detail::Shared>>;
template <std::size_t Dim>
using RealReverseIndexVecOpenMP = RealReverseIndexOpenMPGen<double, Direction<double, Dim>>;
using RealReverseIndexOpenMP = RealReverseIndexOpenMPGen<double>;

#ifdef _OPENMP
#pragma omp declare reduction(+ : RealReverseIndexOpenMP : omp_out += omp_in) initializer(omp_priv = 0)
#pragma omp declare reduction(* : RealReverseIndexOpenMP : omp_out *= omp_in) initializer(omp_priv = 1)
#endif

using JacobianComputationType = RealReverseIndexVec<4>;
using JacobianComputationScalarType = RealReverseIndex;
using HessianComputationType = RealReversePrimalIndexGen<RealForwardVec<4>, Direction<RealForwardVec<4>, 4>>;
using HessianComputationScalarType = RealReversePrimalIndexGen<RealForward>;

template <class Tape>
struct EventSystem {
  static_assert(detail::never<Tape>, "Ebb's tape has no events; use pushExternalFunction to run code during a sweep");
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

#if defined(CODI_EnableMPI) && CODI_EnableMPI
#include <codi/tools/mpi/codiMpiTypes.hpp>
#endif
