// Classifies types by how their floating-point values are reached.
#pragma once

#include <algorithm>
#include <any>
#include <ebb/abi/plugin.hpp>
#include <ebb/abi/releases.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <typeinfo>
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

/// True for Eigen's views. Assigning to a view writes its entries, and cannot change its shape.
template <class T>
inline constexpr bool is_eigen_view = has<Strides, T> && !has<IsPlainObject, T>;

template <class T>
using IsDynamicMatrix = std::enable_if_t<std::is_same_v<typename T::PlainObject, T> && (T::MaxSizeAtCompileTime < 0)>;

template <class T>
inline constexpr bool is_array_owner = false;
template <class T>
inline constexpr bool is_array_owner<std::unique_ptr<T[]>> = true;

template <class T>
inline constexpr bool is_byte = sizeof(T) == 1 && (std::is_integral_v<T> || std::is_enum_v<T>);

template <class T>
inline constexpr bool may_be_derived = std::is_polymorphic_v<T> && !std::is_final_v<T>;

template <template <class...> class Template, class T>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template, Template<Arguments...>> = true;

/// <ebb/kokkos.hpp> specialises this template for Kokkos::View, with `have_one_shape(a, b)`, `zeros(model)`,
/// `is_on_host`, and `refuse_entries()` for a walk that needs numbers which are on a device.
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
  weak,   ///< weak_ptr.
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
  } else if constexpr (is_instance<std::weak_ptr, T>) {
    return Shape::weak;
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

/// Gives access to the base or member that a Field or an OwnedField describes.
template <class Each>
struct Member;

template <class T, std::size_t Offset>
struct Member<Field<T, Offset>> {
  using Type = T;
  using Own = Ownership<>;
  static T& in(const void* holder) { return field_at<T>(holder, Offset); }
  static std::size_t rows_in(const void* /*holder*/) { return 0; }
};

template <class Plain, Disposal TheOwn, Disposal Inner, class Rows>
struct Member<OwnedField<Plain, TheOwn, Inner, Rows>> : Member<Plain> {
  using Own = Ownership<TheOwn, Inner>;
  static std::size_t rows_in([[maybe_unused]] const void* holder) {
    if constexpr (!std::is_void_v<Rows>)
      if (Member<Rows>::in(holder) > 0) return static_cast<std::size_t>(Member<Rows>::in(holder));
    return 0;
  }
};

/// Calls `visit(Member<...>{})` for each base and member.
template <class Visit, bool Memberwise, class... Each>
void for_each_field(Fields<Memberwise, Each...>, [[maybe_unused]] const Visit& visit) {
  (visit(Member<Each>{}), ...);
}

template <bool Memberwise, class... Each>
constexpr bool is_memberwise(Fields<Memberwise, Each...>) {
  return Memberwise;
}

template <class Base, class Use, class... Derived>
bool as_one_of(Classes<Derived...>, [[maybe_unused]] const Base& object, [[maybe_unused]] const Use& use) {
#ifdef __cpp_rtti
  [[maybe_unused]] const auto try_as = [&](auto* type) {
    using Candidate = std::remove_pointer_t<decltype(type)>;
    if constexpr (std::is_convertible_v<Candidate*, Base*> && std::is_destructible_v<Candidate>) {
      if (typeid(object) != typeid(Candidate)) return false;
      const void* whole = dynamic_cast<const void*>(std::addressof(object));
      use(*static_cast<const Candidate*>(whole));
      return true;
    } else {
      return false;
    }
  };
  return (try_as(static_cast<Derived*>(nullptr)) || ...);
#else
  return false;
#endif
}

/// Calls `use` with the object as its dynamic type. Returns false if this file does not define that type.
template <class T, class Use>
bool as_dynamic(const T& object, const Use& use) {
  bool is_known = true;
  if constexpr (may_be_derived<T>) {
    with_derived<T>([&](auto classes) { is_known = as_one_of(classes, object, use); });
  } else {
    use(object);
  }
  return is_known;
}

/// Whether there are floating-point numbers in an object of some type, or behind it.
enum class Holds : std::uint8_t { nothing, unknown, numbers };

template <class T, bool IsMember = false>
Holds holds_of();

template <bool Memberwise, class... Each>
Holds holds_among(Fields<Memberwise, Each...>, Holds most) {
  ((most = std::max(most, holds_of<typename Member<Each>::Type, true>())), ...);
  return most;
}

/// Returns what a type holds. A member's pointer to a class is not followed, since it may lead back to the same type.
template <class Qualified, bool IsMember>
Holds holds_of() {
  using T = std::remove_cv_t<std::remove_all_extents_t<Qualified>>;
  if constexpr (std::is_function_v<T>) {
    return Holds::nothing;
  } else if constexpr (!has<Size, T> || has<SpanAndLayout, T>) {
    return Holds::unknown;
  } else if constexpr (constexpr Shape shape = shape_of<T>(); shape == Shape::passive || shape == Shape::number) {
    return shape == Shape::number ? Holds::numbers : Holds::nothing;
  } else if constexpr (shape == Shape::pointer) {
    if constexpr (IsMember && std::is_class_v<std::remove_pointer_t<T>>) {
      return Holds::unknown;
    } else {
      return holds_of<std::remove_pointer_t<T>, IsMember>();
    }
  } else if constexpr (shape == Shape::sequence || shape == Shape::optional) {
    return holds_of<typename T::value_type*, IsMember>();
  } else if constexpr (shape == Shape::record || std::is_union_v<T>) {
    Holds found = may_be_derived<T> ? Holds::unknown : Holds::nothing;
    with_fields<T>([&](auto fields) { found = holds_among(fields, found); });
    return found;
  } else {
    return Holds::unknown;
  }
}

}  // namespace ebb::detail
