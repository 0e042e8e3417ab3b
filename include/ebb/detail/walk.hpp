// Walks two objects of one shape side by side.
#pragma once

#include <algorithm>
#include <ebb/adjoint.hpp>
#include <ebb/detail/shapes.hpp>
#include <iterator>

namespace ebb::detail {

/// A visitor hides the members it cares about, and adds `mismatch(a, b)` for parts of different shape.
struct Visitor {
  static constexpr bool visits_numbers = true;

  template <class T>
  void number(T&, T&) {}

  /// Contiguous numbers, before each is visited.
  void numbers(const void*, const void*, std::size_t /*bytes*/) {}

  /// A raw pointer, and if the walk is about to follow it, over how many elements.
  template <class T>
  void pointer(T*&, T*&, std::optional<std::size_t> /*followed*/) {}

  /// A word of the second object's `holder` leads to the bytes that the walk is about to enter.
  void leads(const void* /*holder*/, std::size_t /*holder_bytes*/, const void* /*target*/, std::size_t /*bytes*/) {}

  /// A smart pointer, before it is followed.
  template <class T>
  void owner(T&, T&) {}

  /// A shared array, before it is entered.
  template <class T>
  void shared_array(T&, T&) {}

  /// A union, a std::function or a std::any. It is hidden too.
  template <class T>
  void opaque(T&, T&) {}
  /// Memory that may hold numbers, but that the walk cannot enter.
  void hidden() {}
};

/// A class with data() and size() tells how far the raw pointer inside it reaches.
struct Extent {
  const void* data = nullptr;
  std::size_t size = 0;
};

template <class T>
using ShiftAndSize = decltype(std::declval<T&>().cshift(1).size());

/// Eigen's sparse matrices, and the storage inside them.
template <class T>
using SparsePattern = decltype(std::declval<T&>().outerIndexPtr(), std::declval<T&>().data().size());
template <class T>
using SparseValues = decltype(std::declval<T&>().valuePtr() + std::declval<T&>().allocatedSize());

template <class T>
bool have_one_pattern(const T& a, const T& b) {
  const auto is_equal = [](const auto* first, const auto* second, std::size_t count) {
    return first && second ? std::equal(first, first + count, second) : count == 0 || first == second;
  };
  return a.rows() == b.rows() && a.cols() == b.cols() && a.data().size() == b.data().size() &&
         is_equal(a.outerIndexPtr(), b.outerIndexPtr(), a.outerSize()) &&
         is_equal(a.innerNonZeroPtr(), b.innerNonZeroPtr(), a.outerSize()) &&
         is_equal(a.innerIndexPtr(), b.innerIndexPtr(), a.data().size());
}

template <class T>
Extent extent_of(const T& object) {
  if constexpr (has<Strides, T> && has<DataAndSize, T>) {
    if (object.innerStride() < 0 || object.outerStride() < 0) return {};
    const auto last =
        ((object.outerSize() - 1) * object.outerStride()) + ((object.innerSize() - 1) * object.innerStride());
    return {object.data(), static_cast<std::size_t>(object.size() > 0 ? last + 1 : 0)};
  } else if constexpr (has<DataAndSize, T>) {
    return {object.data(), static_cast<std::size_t>(object.size())};
  } else if constexpr (has<SparseValues, T>) {
    return {object.valuePtr(), static_cast<std::size_t>(object.size())};
  } else if constexpr (has<ShiftAndSize, T>) {  // valarray
    return {object.size() ? &object[0] : nullptr, object.size()};
  } else {
    return {};
  }
}

template <class T>
using Rows = decltype(std::declval<const T&>().rows() == 0);

template <class V, class T>
void walk(V& visitor, const T& first, const T& second, Extent extent = {});

template <class V, class Iterator>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most instances advance them
void walk_elements(V& visitor, Iterator a, Iterator b, std::size_t count) {
  using Element = typename std::iterator_traits<Iterator>::value_type;
  if constexpr (std::is_pointer_v<Iterator> && std::is_floating_point_v<Element>)
    visitor.numbers(a, b, count * sizeof(Element));
  if constexpr (!std::is_arithmetic_v<Element> || (std::is_floating_point_v<Element> && V::visits_numbers))
    for (; count > 0; --count) walk(visitor, *a++, *b++);
}

template <class V, class T>
void walk_pointer(V& visitor, T*& a, T*& b, Extent extent) {
  if constexpr (!std::is_function_v<T> && !std::is_volatile_v<T>) {
    const bool followed = a && a == extent.data;
    visitor.pointer(a, b, followed ? std::optional(extent.size) : std::nullopt);
    if constexpr (has<Size, T>) {
      if (!followed || !b) return;
      visitor.leads(static_cast<const void*>(&b), sizeof(void*), b, extent.size * sizeof(T));
      walk_elements(visitor, a, b, extent.size);
    }
  }
}

template <class V, class T>
void walk_sequence(V& visitor, T& a, T& b) {
  const auto size = static_cast<std::size_t>(std::distance(a.begin(), a.end()));
  if (size != static_cast<std::size_t>(std::distance(b.begin(), b.end()))) return visitor.mismatch(a, b);
  if constexpr (has<DataAndSize, T>) {
    visitor.leads(std::addressof(b), sizeof b, b.data(), size * sizeof *b.data());
    walk_elements(visitor, a.data(), b.data(), size);
  } else {
    walk_elements(visitor, a.begin(), b.begin(), size);
  }
}

template <class V, class T>
void walk_map(V& visitor, T& a, T& b) {
  if (a.size() != b.size()) return visitor.mismatch(a, b);
  for (const auto& entry : a)
    if (a.count(entry.first) != b.count(entry.first)) return visitor.mismatch(a, b);
  for (auto entry = a.begin(); entry != a.end();)
    for (auto [other, last] = b.equal_range(entry->first); other != last; ++other, ++entry)
      walk(visitor, entry->second, other->second);
}

template <class V, class T, std::size_t... Index>
void walk_variant(V& visitor, T& a, T& b, std::index_sequence<Index...>) {
  if (a.index() != b.index()) return visitor.mismatch(a, b);
  ((a.index() == Index ? walk(visitor, *std::get_if<Index>(&a), *std::get_if<Index>(&b)) : void()), ...);
}

template <class V, class T>
void walk_record(V& visitor, T& a, T& b, Extent extent) {
  if constexpr (has<SparsePattern, T>)
    if (!have_one_pattern(a, b)) return visitor.mismatch(a, b);
  if (const Extent own = extent_of(a); own.data || extent_of(b).data) {
    if (extent_of(b).data && own.size != extent_of(b).size) return visitor.mismatch(a, b);
    if constexpr (has<Rows, T>)
      if (a.rows() != b.rows()) return visitor.mismatch(a, b);
    if constexpr (has<Strides, T>)
      if (a.size() != b.size() || (a.innerSize() > 1 && a.innerStride() != b.innerStride()))
        return visitor.mismatch(a, b);
    extent = own;
  }
  with_fields<T>([&](auto fields) {
    for_each_field(fields, std::addressof(a), std::addressof(b), [&](auto& of_a, auto& of_b) {
      // A constant view may end in room for a copy, which its adjoint lacks.
      if (reinterpret_cast<std::uintptr_t>(std::addressof(of_a)) - reinterpret_cast<std::uintptr_t>(std::addressof(a)) <
          sizeof(typename Adjoint<T>::type))
        walk(visitor, of_a, of_b, extent);
    });
  });
}

template <class V, class T>
void walk([[maybe_unused]] V& visitor, const T& first, const T& second, [[maybe_unused]] Extent extent) {
  [[maybe_unused]] T& a = const_cast<T&>(first);
  [[maybe_unused]] T& b = const_cast<T&>(second);
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::number) {
    visitor.number(a, b);
  } else if constexpr (shape == Shape::pointer) {
    walk_pointer(visitor, a, b, extent);
  } else if constexpr (shape == Shape::erased || std::is_union_v<T>) {
    visitor.opaque(a, b);
    visitor.hidden();
  } else if constexpr (shape == Shape::hidden) {
    if (a) visitor.hidden();
  } else if constexpr (shape == Shape::array) {
    walk_elements(visitor, &a[0], &b[0], std::extent_v<T>);
  } else if constexpr (shape == Shape::sequence) {
    walk_sequence(visitor, a, b);
  } else if constexpr (shape == Shape::map) {
    walk_map(visitor, a, b);
  } else if constexpr (shape == Shape::optional || shape == Shape::owner) {
    if (static_cast<bool>(a) != static_cast<bool>(b)) return visitor.mismatch(a, b);
    if (!a) return;
    if constexpr (shape == Shape::owner) {
      if constexpr (std::is_polymorphic_v<typename T::element_type> && !std::is_final_v<typename T::element_type>)
        visitor.hidden();
      visitor.owner(a, b);
      visitor.leads(std::addressof(b), sizeof b, b.get(), sizeof *b);
    }
    walk(visitor, *a, *b);
  } else if constexpr (shape == Shape::variant) {
    walk_variant(visitor, a, b, std::make_index_sequence<std::variant_size_v<T>>{});
  } else if constexpr (shape == Shape::shared_array) {
    if (!SharedArray<T>::have_one_shape(a, b)) return visitor.mismatch(a, b);
    visitor.shared_array(a, b);
    visitor.leads(std::addressof(b), sizeof b, b.data(), b.span() * sizeof *b.data());
    walk_elements(visitor, a.data(), b.data(), a.data() && b.data() ? b.span() : 0);
  } else if constexpr (shape == Shape::record) {
    walk_record(visitor, a, b, extent);
  }
}

}  // namespace ebb::detail
