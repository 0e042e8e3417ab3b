// Sorts types by how their floating-point values are reached.
#pragma once

#include <any>
#include <ebb/detail/plugin.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

namespace ebb::detail {

template <template <class> class Expression, class T, class = void>
inline constexpr bool has = false;
template <template <class> class Expression, class T>
inline constexpr bool has<Expression, T, std::void_t<Expression<T>>> = true;

template <class T>
using Size = decltype(sizeof(T));
template <class T>
using AllocatorAndEnd = std::void_t<typename T::allocator_type, decltype(std::declval<T&>().end())>;
template <class T>
using KeyType = typename T::key_type;
template <class T>
using MappedType = typename T::mapped_type;
template <class T>
using CharacterTraits = typename T::traits_type;
template <class T>
using Dereference = decltype(*std::declval<T&>());
template <class T>
using DataAndSize = std::enable_if_t<std::is_pointer_v<decltype(std::declval<const T&>().data())> &&
                                     std::is_integral_v<decltype(std::declval<const T&>().size())>>;

template <class T>
using Strides = decltype(std::declval<T&>().outerStride() + std::declval<T&>().innerSize());

template <class T>
using IsPlainObject = std::enable_if_t<std::is_base_of_v<typename T::PlainObject, T>>;

/// Assigning to one writes its entries, and cannot change its shape.
template <class T>
inline constexpr bool is_eigen_view = has<Strides, T> && !has<IsPlainObject, T>;

template <template <class...> class Template, class T>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template, Template<Arguments...>> = true;

/// <ebb/kokkos.hpp> specialises it for a view, with `have_one_shape(a, b)` and `zeros(model)`.
template <class T>
struct SharedArray;

template <class T>
using SpanAndLayout = decltype(std::declval<const T&>().span_is_contiguous(), typename T::array_layout());

enum class Shape : std::uint8_t {
  passive,   ///< Integers, strings, streams and sets, whose keys have no derivative.
  number,    ///< float, double, long double.
  pointer,   ///< A raw pointer.
  hidden,    ///< A union, or an owner of memory whose size or type is not known.
  erased,    ///< std::function, std::any.
  array,     ///< T[N].
  sequence,  ///< vector, deque, list.
  map,
  optional,
  owner,  ///< unique_ptr, shared_ptr.
  variant,
  shared_array,  ///< A Kokkos::View, whose copies share their entries.
  record,        ///< Any other class.
};

template <class T>
constexpr Shape shape_of() {
  if constexpr (std::is_floating_point_v<T>) {
    return Shape::number;
  } else if constexpr (std::is_pointer_v<T>) {
    return Shape::pointer;
  } else if constexpr (std::is_array_v<T>) {
    return Shape::array;
  } else if constexpr (std::is_union_v<T>) {
    return Shape::hidden;
  } else if constexpr (!std::is_class_v<T> || has<CharacterTraits, T>) {
    return Shape::passive;
  } else if constexpr (is_instance<std::unique_ptr, T> || is_instance<std::shared_ptr, T>) {
    return has<Dereference, T> && has<Size, typename T::element_type> ? Shape::owner : Shape::hidden;
  } else if constexpr (is_instance<std::function, T> || std::is_same_v<T, std::any>) {
    return Shape::erased;
  } else if constexpr (is_instance<std::optional, T>) {
    return Shape::optional;
  } else if constexpr (is_instance<std::variant, T>) {
    return Shape::variant;
  } else if constexpr (has<SpanAndLayout, T>) {
    static_assert(has<Size, SharedArray<T>>, "an argument holds a Kokkos::View: include <ebb/kokkos.hpp>");
    return Shape::shared_array;
  } else if constexpr (has<AllocatorAndEnd, T>) {
    if constexpr (has<KeyType, T>) return has<MappedType, T> ? Shape::map : Shape::passive;
    return std::is_integral_v<typename T::value_type> ? Shape::passive : Shape::sequence;
  } else {
    return Shape::record;
  }
}

/// Calls `use(Fields<...>{})` with the bases and members of the class `T`.
template <class T, class Use, class List = Unresolved>
EBB_DETAIL_MARK(reflect)
void with_fields([[maybe_unused]] const Use& use) {
  if constexpr (std::is_same_v<List, Unresolved>) {
    unresolved<List>();
  } else {
    use(List{});
  }
}

/// Calls `use(Classes<...>{})` with the polymorphic class `T` and all in this file that derive from it.
template <class T, class Use, class List = Unresolved>
EBB_DETAIL_MARK(derived)
void with_derived([[maybe_unused]] const Use& use) {
  if constexpr (std::is_same_v<List, Unresolved>) {
    unresolved<List>();
  } else {
    use(List{});
  }
}

template <class T>
T& field_at(const void* owner, std::size_t offset) {
  return *reinterpret_cast<T*>(static_cast<char*>(const_cast<void*>(owner)) + offset);
}

/// Calls `visit(field of a, field of b)` for each field of two objects with one layout.
template <class Visit, bool Memberwise, class... T, std::size_t... Offset>
void for_each_field(Fields<Memberwise, Field<T, Offset>...>, [[maybe_unused]] const void* a,
                    [[maybe_unused]] const void* b, [[maybe_unused]] const Visit& visit) {
  (visit(field_at<T>(a, Offset), field_at<T>(b, Offset)), ...);
}

template <bool Memberwise, class... Each>
constexpr bool is_memberwise(Fields<Memberwise, Each...>) {
  return Memberwise;
}

}  // namespace ebb::detail
