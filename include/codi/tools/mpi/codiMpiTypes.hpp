// The MPI datatypes of the numbers of <codi.hpp>, for the calls of <medi/medi.hpp>.
#pragma once

#include <codi.hpp>
#include <ebb/detail/codi/messages.hpp>
#include <ebb/mpi.hpp>
#include <medi/medi.hpp>

namespace ebb::detail::mpi {

template <class Real, class Gradient>
inline constexpr bool is_tapeless<codi::ActiveType<codi::ForwardEvaluation<Real, Gradient>>> = is_tapeless<Real>;

}  // namespace ebb::detail::mpi

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

/// Make one after AMPI_Init. Its datatypes last until AMPI_Finalize.
template <class Type>
struct CoDiMpiTypes {
  using MPIType = medi::MpiTypeInterface;

  CoDiMpiTypes() {
    static MPIType number(describe());
    static MPIType located(
        ebb::detail::mpi::make_located_datatype(number.handle, sizeof(Type), sizeof(std::pair<Type, int>)));
    MPI_TYPE = &number;
    MPI_INT_TYPE = &located;
  }

  MPIType* MPI_TYPE;
  MPIType* MPI_INT_TYPE;  ///< A number and an int, for AMPI_MINLOC and AMPI_MAXLOC.

 private:
  static MPI_Datatype describe() {
    if constexpr (detail::is_forward<Type>) {
      return ebb::detail::mpi::describe<Type>(sizeof(Type), nullptr);
    } else {
      static_cast<void>(Type::getTape());
      static const auto* const taping = new detail::Messages<Type>;  // It must outlive every MPI request.
      return ebb::detail::mpi::describe<typename Type::Real>(sizeof(Type), taping);
    }
  }
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)
