// MPI datatypes for the tape's numbers. Link with -lebb_mpi. See docs/mpi.md.
#pragma once

#include <mpi.h>

#include <ebb/detail/tape/messages.hpp>
#include <ebb/tape.hpp>

namespace ebb {
namespace mpi {

template <class T>
MPI_Datatype datatype();

}  // namespace mpi

namespace detail::mpi {

/// These three functions return committed datatypes, which last until MPI_Finalize.
MPI_Datatype make_number_datatype(const NumberType& type);
MPI_Datatype make_array_datatype(int count, MPI_Datatype element);
MPI_Datatype make_located_datatype(MPI_Datatype value, std::size_t location_offset, std::size_t bytes);

template <class T>
inline constexpr bool is_tapeless = std::is_floating_point_v<T>;
template <class T, int Width>
inline constexpr bool is_tapeless<Dual<T, Width>> = is_tapeless<T>;

template <class Value>
MPI_Datatype describe(std::size_t bytes, const Taping* taping) {
  static_assert(is_tapeless<Value>, "ebb::mpi::datatype: a tape of another tape's numbers cannot communicate");
  static_assert(sizeof(ScalarOf<Value>) <= sizeof(double), "ebb::mpi::datatype: use float or double");
  return make_number_datatype({bytes, sizeof(ScalarOf<Value>), {parts_of<Value>, &scale_values<Value>}, taping});
}

// clang-format off
inline MPI_Datatype make(const float*) { return MPI_FLOAT; }
inline MPI_Datatype make(const double*) { return MPI_DOUBLE; }
inline MPI_Datatype make(const long double*) { return MPI_LONG_DOUBLE; }
inline MPI_Datatype make(const std::complex<float>*) { return MPI_CXX_FLOAT_COMPLEX; }
inline MPI_Datatype make(const std::complex<double>*) { return MPI_CXX_DOUBLE_COMPLEX; }
inline MPI_Datatype make(const std::pair<float, int>*) { return MPI_FLOAT_INT; }
inline MPI_Datatype make(const std::pair<double, int>*) { return MPI_DOUBLE_INT; }
inline MPI_Datatype make(const std::pair<long double, int>*) { return MPI_LONG_DOUBLE_INT; }
// clang-format on

template <class Options>
MPI_Datatype make(const BasicReal<Options>*) {
  // It is never freed, since it must outlive every MPI request.
  static const Taping* const taping = new TapingOf<Options>;
  static MPI_Datatype made = describe<typename Options::Value>(sizeof(BasicReal<Options>), taping);
  return made;
}

template <class T, int Width>
MPI_Datatype make(const Dual<T, Width>*) {
  if constexpr (is_tapeless<T>) {
    static MPI_Datatype made = describe<Dual<T, Width>>(sizeof(Dual<T, Width>), nullptr);
    return made;
  } else {
    static MPI_Datatype made = make_array_datatype(1 + Width, ebb::mpi::datatype<T>());
    return made;
  }
}

template <class T>
MPI_Datatype make(const std::complex<T>*) {
  static MPI_Datatype made = make_array_datatype(2, ebb::mpi::datatype<T>());
  return made;
}

template <class T>
MPI_Datatype make(const std::pair<T, int>*) {
  static MPI_Datatype made = make_located_datatype(ebb::mpi::datatype<T>(), sizeof(T), sizeof(std::pair<T, int>));
  return made;
}

}  // namespace detail::mpi

/// Returns the MPI datatype of `T`. `T` is a floating-point type, a BasicReal or a Dual; a std::complex of such a
/// number; or, for MPI_MINLOC and MPI_MAXLOC, a std::pair of such a number and an int.
template <class T>
MPI_Datatype mpi::datatype() {
  return detail::mpi::make(static_cast<const T*>(nullptr));
}

}  // namespace ebb
