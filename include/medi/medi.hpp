// MeDiPack's AMPI_ calls. Each is the MPI call of the same name, which Ebb's MPI library intercepts. Link with
// -lebb_mpi, or -lebb_mpich. See docs/codipack.md.
#pragma once

#include <mpi.h>

#include <cassert>
#include <cstdint>
#include <ebb/detail/codi/mpi_names.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): these are MeDiPack's names
#define mediAssert(condition) assert(condition)

namespace medi {

class MpiTypeInterface {
 public:
  explicit MpiTypeInterface(MPI_Datatype plain = MPI_DATATYPE_NULL) : handle(plain) {}

  [[nodiscard]] MPI_Datatype getMpiType() const { return handle; }

  MPI_Datatype handle;
};

using AMPI_Datatype = MpiTypeInterface*;

/// A receive may name the kind of send that reverses it. Ebb never blocks in that send, so the choice changes nothing.
enum class IrecvAdjCall : std::uint8_t { Isend, Ibsend, Irsend, Issend };
enum class RecvAdjCall : std::uint8_t { Send, Bsend, Rsend, Ssend };

namespace detail {

/// Converts an argument to the type that MPI takes.
template <class Parameter, class Argument>
Parameter plain(Argument argument) {
  if constexpr (std::is_same_v<std::remove_const_t<std::remove_pointer_t<Argument>>, MpiTypeInterface>) {
    return argument ? argument->handle : MPI_DATATYPE_NULL;
  } else if constexpr (std::is_same_v<Argument, AMPI_Datatype*>) {
    return &(*argument)->handle;
  } else if constexpr (std::is_pointer_v<Parameter> && std::is_integral_v<Argument>) {
    assert(argument == 0 && "an integer stands for a pointer only if it was written NULL or 0");
    return nullptr;
  } else {
    return argument;
  }
}

template <class R, class... Parameters, std::size_t... Index, class... Arguments>
R call_with(R (*function)(Parameters...), std::index_sequence<Index...>,
            [[maybe_unused]] std::tuple<Arguments...> arguments) {
  constexpr std::size_t choices =
      ((std::is_same_v<Arguments, IrecvAdjCall> || std::is_same_v<Arguments, RecvAdjCall>)+... + 0);
  static_assert(
      sizeof...(Arguments) == sizeof...(Parameters) + choices,
      "Ebb's AMPI_ calls take the arguments of the MPI calls; an operation of your own needs no adjoint functions");
  return function(plain<Parameters>(std::get<Index>(arguments))...);
}

template <class R, class... Parameters, class... Arguments>
R call(R (*function)(Parameters...), Arguments... arguments) {
  return call_with(function, std::index_sequence_for<Parameters...>{}, std::tuple(arguments...));
}

/// Calls a function whose last argument receives a new datatype.
template <class Function, class... Arguments>
int construct(Function function, Arguments... arguments) {
  *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = new MpiTypeInterface;
  return call(function, arguments...);
}

}  // namespace detail

#define EBB_DETAIL_ALIAS(name) using AMPI_##name = MPI_##name;
#define EBB_DETAIL_CONSTANT(name) inline const auto AMPI##name = MPI##name;
#define EBB_DETAIL_DATATYPE(name)                       \
  inline MpiTypeInterface AMPI##name##_Type{MPI##name}; \
  inline MpiTypeInterface* const AMPI##name = &AMPI##name##_Type;
#define EBB_DETAIL_CALL(name)                       \
  template <class... Arguments>                     \
  auto AMPI_##name(Arguments... arguments) {        \
    return detail::call(&MPI_##name, arguments...); \
  }
#define EBB_DETAIL_CONSTRUCTOR(name)                     \
  template <class... Arguments>                          \
  int AMPI_##name(Arguments... arguments) {              \
    return detail::construct(&MPI_##name, arguments...); \
  }
EBB_DETAIL_MPI_TYPES(EBB_DETAIL_ALIAS)
EBB_DETAIL_MPI_CONSTANTS(EBB_DETAIL_CONSTANT)
EBB_DETAIL_MPI_DATATYPES(EBB_DETAIL_DATATYPE)
EBB_DETAIL_MPI_CALLS(EBB_DETAIL_CALL)
EBB_DETAIL_MPI_CONSTRUCTORS(EBB_DETAIL_CONSTRUCTOR)
#undef EBB_DETAIL_ALIAS
#undef EBB_DETAIL_CONSTANT
#undef EBB_DETAIL_DATATYPE
#undef EBB_DETAIL_CALL
#undef EBB_DETAIL_CONSTRUCTOR

inline int AMPI_Type_create_struct(int count, const int* lengths, const MPI_Aint* offsets, const AMPI_Datatype* types,
                                   AMPI_Datatype* made) {
  std::vector<MPI_Datatype> handles;
  handles.reserve(count);
  for (int i = 0; i < count; ++i) handles.push_back(types[i]->handle);
  return detail::construct(&MPI_Type_create_struct, count, lengths, offsets, handles.data(), made);
}

inline int AMPI_Type_free(AMPI_Datatype* type) {
  const int status = MPI_Type_free(&(*type)->handle);
  delete std::exchange(*type, AMPI_DATATYPE_NULL);
  return status;
}

/// A program that initialises MPI itself calls this in MeDiPack.
inline void AMPI_Init_common() {}

}  // namespace medi

// MeDiPack defines most of these as macros, so programs use them without the namespace.
#define EBB_DETAIL_TYPE(name) using medi::AMPI_##name;
#define EBB_DETAIL_CONSTANT(name) using medi::AMPI##name;
EBB_DETAIL_MPI_TYPES(EBB_DETAIL_TYPE)
EBB_DETAIL_MPI_CONSTANTS(EBB_DETAIL_CONSTANT)
#undef EBB_DETAIL_TYPE
#undef EBB_DETAIL_CONSTANT
// NOLINTEND(readability-identifier-naming)
