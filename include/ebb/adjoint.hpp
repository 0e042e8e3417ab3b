// Gives the type of the adjoint and of the tangent that a derivative takes for each parameter of the function.
#pragma once

#include <cstddef>
#include <ebb/abi/standard.hpp>
#include <type_traits>
#if __cplusplus >= 202002L
#include <span>
#endif

namespace ebb {

/// `Adjoint<T>::type` is the type of a `T`'s adjoint: `T` with `const` dropped at every level. Specialise it for a
/// handle to constant data; `type` must then be laid out like the start of `T`.
template <class T>
struct Adjoint {
  using type = T;
};

template <class T>
struct Adjoint<const T> : Adjoint<T> {};

template <class T>
struct Adjoint<T*> {
  using type = typename Adjoint<T>::type*;
};

/// The adjoint of an Eigen Map or Ref of a constant matrix is a writable Map or Ref.
template <template <class, int, class> class View, class Matrix, int Options, class Stride>
struct Adjoint<View<const Matrix, Options, Stride>> {
  using type = View<Matrix, Options, Stride>;
};

#if __cplusplus >= 202002L
template <class T, std::size_t Extent>
struct Adjoint<std::span<T, Extent>> {
  using type = std::span<typename Adjoint<T>::type, Extent>;
};
#endif

namespace detail {

template <class Parameter>
using ObjectOf = std::remove_reference_t<Parameter>;

/// The adjoint of a pointer parameter is an array. The adjoint of any other parameter is one object, passed by address.
template <class Parameter>
using AdjointOf = std::conditional_t<std::is_pointer_v<Parameter>, typename Adjoint<ObjectOf<Parameter>>::type,
                                     typename Adjoint<ObjectOf<Parameter>>::type*>;

template <class Parameter>
using TangentOf =
    std::conditional_t<std::is_pointer_v<Parameter>, Parameter,
                       std::conditional_t<std::is_reference_v<Parameter> && !std::is_const_v<ObjectOf<Parameter>>,
                                          ObjectOf<Parameter>*, const typename Adjoint<ObjectOf<Parameter>>::type*>>;

}  // namespace detail
}  // namespace ebb
