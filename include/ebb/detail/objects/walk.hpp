// Walks two objects of one shape side by side.
#pragma once

#include <algorithm>
#include <ebb/adjoint.hpp>
#include <ebb/detail/objects/atlas.hpp>
#include <ebb/detail/objects/shapes.hpp>
#include <iterator>
#include <vector>

namespace ebb::detail {

/// A shared node that the walk has yet to enter. Nodes are queued, because their graph may be too deep for recursion.
struct Postponed {
  void (*enter)(void* visitor, const void* a, const void* b);
  const void* a;
  const void* b;
};

/// What the class around a raw pointer says about the memory that it points to.
template <class Own>
struct Pointee {
  std::optional<std::size_t> count;  ///< The number of elements, if the walk is about to follow the pointer.
  bool is_view = false;              ///< Set if the count comes from size().
};

/// The base of all visitors. A visitor redeclares the hooks that it needs, and adds `mismatch(a, b)`, which the walk
/// calls for parts of different shape.
struct Visitor {
  static constexpr bool visits_numbers = true;

  template <class T>
  void number(T&, T&) {}

  /// Visits a pair of corresponding blocks of memory.
  void block(const void*, const void*, std::size_t /*bytes*/, Tenure) {}

  /// Visits a raw pointer, and returns whether the walk may follow it.
  template <class T, class Own>
  bool pointer(T*&, T*&, Pointee<Own>&) {
    return true;
  }

  /// Returns how many bytes to walk of a buffer that its class frees but gives no size for. Zero skips the buffer.
  template <class T>
  std::size_t buffer_bytes(T*, T*, Disposal) {
    return 0;
  }

  /// Announces that a word of `holder`, in the second object, points to the bytes that the walk is about to enter.
  void leads(const void* /*holder*/, std::size_t /*holder_bytes*/, const void* /*target*/, std::size_t /*bytes*/) {}

  /// Visits a smart pointer, and returns whether the walk may follow it.
  template <class T>
  bool owner(T&, T&) {
    return true;
  }

  template <class T>
  void weak(T&, T&) {}

  /// Visits a shared array before the walk enters it.
  template <class T>
  void shared_array(T&, T&) {}

  /// Visits a union, a std::function or a std::any. The walk calls `hidden` for it too.
  template <class T>
  void opaque(T&, T&) {}
  /// Announces memory that may hold numbers, but that the walk cannot enter.
  void hidden() {}

  // The remaining members are the state of the walk itself.
  std::uintptr_t root = 0;
  std::size_t root_bytes = 0;
  Memo entered;
  std::vector<Postponed>* postponed = nullptr;
  bool skips_repeats = false;  ///< Set if a view may lead to numbers that the walk has already visited.
  bool is_in_slack = false;    ///< Set if the element may lie past its array's end, so its size() means nothing.
};

/// Returns how many bytes both buffers are known to have.
inline std::size_t common_bytes(const void* a, const void* b, Disposal disposal) {
  const std::size_t bytes = unseen::allocated_bytes(address_of(a), disposal);
  return b && b != a ? std::min(bytes, unseen::allocated_bytes(address_of(b), disposal)) : bytes;
}

/// A class with data() and size() tells how far the raw pointer inside it reaches.
struct Extent {
  const void* data = nullptr;
  std::size_t size = 0;
  std::size_t rows = 0;  ///< The number of rows of a table that the destructor frees.
};

template <class T>
using ShiftAndSize = decltype(std::declval<T&>().cshift(1).size());

/// These two traits detect Eigen's sparse matrices, and the storage inside them.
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
  } else if constexpr (has<ShiftAndSize, T>) {  // This detects std::valarray.
    return {object.size() ? &object[0] : nullptr, object.size()};
  } else {
    return {};
  }
}

template <class T>
using Rows = decltype(std::declval<const T&>().rows() == 0);

template <class Own = Ownership<>, class V, class T>
void walk_part(V& visitor, const T& first, const T& second, Extent extent = {});

template <class Own = Ownership<>, class V, class Iterator>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most instances advance them
void walk_elements(V& visitor, Iterator a, Iterator b, std::size_t count) {
  using Element = std::remove_cv_t<typename std::iterator_traits<Iterator>::value_type>;
  if constexpr (is_byte<Element>) visitor.block(a, b, count, Tenure::untyped);
  if constexpr (!std::is_arithmetic_v<Element> || (std::is_floating_point_v<Element> && V::visits_numbers))
    for (; count > 0; --count) walk_part<Own>(visitor, *a++, *b++);
}

/// Enters the array to which a word of `holder` leads.
template <class Own = Ownership<>, class V, class Holder, class T>
void walk_buffer(V& visitor, Holder& holder, T* a, T* b, std::size_t count, Tenure tenure = Tenure::owned) {
  visitor.leads(static_cast<const void*>(std::addressof(holder)), sizeof(Holder), b, count * sizeof(T));
  visitor.block(a, b, count * sizeof(T), tenure);
  walk_elements<Own>(visitor, a, b, count);
}

/// Announces the memory of an array whose entries the host cannot touch. A visitor that wants its numbers must deal
/// with them in a `shared_array` of its own.
template <class V, class Array>
void walk_device_array(V& visitor, Array& a, Array& b, std::size_t count) {
  using Entry = std::remove_cv_t<std::remove_pointer_t<decltype(a.data())>>;
  visitor.leads(static_cast<const void*>(std::addressof(b)), sizeof(Array), b.data(), count * sizeof(Entry));
  visitor.block(a.data(), b.data(), count * sizeof(Entry), Tenure::owned);
  constexpr bool ignores_arrays =
      std::is_same_v<decltype(&V::template shared_array<Array>), decltype(&Visitor::shared_array<Array>)>;
  if (V::visits_numbers && ignores_arrays && !std::is_integral_v<Entry> && count > 0)
    SharedArray<Array>::refuse_entries();
}

template <class V, class T>
void walk_shared(V& visitor, const T& a, const T& b) {
  const auto enter = [](void* erased, const void* of_a, const void* of_b) {
    walk_part(*static_cast<V*>(erased), *static_cast<const T*>(of_a), *static_cast<const T*>(of_b));
  };
  if (visitor.postponed) return visitor.postponed->push_back({enter, std::addressof(a), std::addressof(b)});
  std::vector<Postponed> nodes;
  visitor.postponed = &nodes;
  walk_part(visitor, a, b);
  for (std::size_t next = 0; next < nodes.size(); ++next) nodes[next].enter(&visitor, nodes[next].a, nodes[next].b);
  visitor.postponed = nullptr;
}

/// Enters the one object that each of two pointers owns, as its dynamic type.
template <class V, class Holder>
void walk_node(V& visitor, Holder& model, Holder& holder) {
  using T = std::remove_cv_t<std::remove_reference_t<decltype(*model)>>;
  const T &a = *model, &b = *holder;
#ifdef __cpp_rtti
  if constexpr (may_be_derived<T>)
    if (typeid(a) != typeid(b)) return visitor.mismatch(model, holder);
#endif
  const auto enter = [&](const auto& whole) {
    using Whole = std::remove_reference_t<decltype(whole)>;
    const auto offset = static_cast<std::ptrdiff_t>(address_of(std::addressof(a)) - address_of(std::addressof(whole)));
    Whole& other = field_at<Whole>(reinterpret_cast<const char*>(std::addressof(b)) - offset, 0);
    visitor.leads(static_cast<const void*>(std::addressof(holder)), sizeof(Holder), std::addressof(b),
                  sizeof(Whole) - offset);
    if (offset != 0) visitor.hidden();
    constexpr bool is_shared = is_instance<std::shared_ptr, Holder>;
    const std::uintptr_t address = address_of(std::addressof(whole));
    if constexpr (is_shared)
      if (address - visitor.root < visitor.root_bytes ||
          !visitor.entered.is_new(address, address_of(std::addressof(other)) + sizeof(Whole)))
        return;
    visitor.block(std::addressof(whole), std::addressof(other), sizeof(Whole), Tenure::owned);
    if constexpr (is_shared && std::is_class_v<Whole>) {
      walk_shared(visitor, whole, other);
    } else {
      walk_part(visitor, whole, other);
    }
  };
  if constexpr (may_be_derived<T>) {
    if (as_dynamic(a, enter)) return;
    visitor.hidden();
  }
  enter(a);
}

template <class T>
using OwnAllocator = decltype(T::operator delete[](nullptr));
template <class T>
using OwnObjectAllocator = decltype(T::operator delete(nullptr));

/// Returns the Disposal by which a walk treats a pointer. It falls back to `handed` unless Ebb can allocate memory that
/// the destructor can free, and the data lies at the start of its allocation, so that Ebb can measure it.
template <class T, class Own>
constexpr Disposal disposal_of() {
  if constexpr (Own::own < Disposal::object) {
    return Own::own;
  } else if constexpr (!has<Size, T>) {
    return Disposal::handed;
  } else if constexpr (Own::own == Disposal::object) {
    return has<OwnObjectAllocator, T> || !std::is_destructible_v<T> ? Disposal::handed : Own::own;
  } else {
    return std::is_trivially_destructible_v<T> && alignof(T) <= alignof(std::max_align_t) && !has<OwnAllocator, T>
               ? Own::own
               : Disposal::handed;
  }
}

template <class Said, class V, class T>
void walk_pointer([[maybe_unused]] V& visitor, [[maybe_unused]] T*& a, [[maybe_unused]] T*& b,
                  [[maybe_unused]] Extent extent) {
  if constexpr (!std::is_function_v<T> && !std::is_volatile_v<T>) {
    constexpr Disposal own = disposal_of<T, Said>();
    Pointee<Ownership<own, Said::inner>> pointee;
    if constexpr (has<Size, T>) {
      pointee.is_view = a && a == extent.data && !visitor.is_in_slack;
      if (pointee.is_view) {
        pointee.count = extent.size;
      } else if (a && (own == Disposal::object || Said::inner != Disposal::none)) {
        pointee.count = own == Disposal::object ? 1 : extent.rows;
      } else if constexpr (is_buffer(own)) {
        if (const std::size_t bytes = a ? visitor.buffer_bytes(a, b, own) : 0) pointee.count = bytes / sizeof(T);
      }
    }
    if (!visitor.pointer(a, b, pointee) || !pointee.count || !b) return;
    if constexpr (own == Disposal::object) {
      walk_node(visitor, a, b);
    } else if constexpr (has<Size, T>) {
      const bool was_in_slack = std::exchange(visitor.is_in_slack, !pointee.is_view && Said::inner == Disposal::none);
      walk_buffer<Ownership<Said::inner>>(visitor, b, a, b, *pointee.count,
                                          own >= Disposal::handed ? Tenure::owned : Tenure::borrowed);
      visitor.is_in_slack = was_in_slack;
    }
  }
}

/// Visits an element's block and its node, since an iterator of a list or a map points to the start of the node, which
/// lies before the element.
template <class V, class Iterator>
void note_node(V& visitor, const Iterator& a, const Iterator& b) {
  visitor.block(std::addressof(*a), std::addressof(*b), sizeof *a, Tenure::owned);
  if constexpr (sizeof(Iterator) == sizeof(void*))
    visitor.block(field_at<const void*>(&a, 0), field_at<const void*>(&b, 0), 1, Tenure::owned);
}

template <class Own, class V, class T>
void walk_sequence(V& visitor, T& a, T& b) {
  const auto size = static_cast<std::size_t>(std::distance(a.begin(), a.end()));
  if (size != static_cast<std::size_t>(std::distance(b.begin(), b.end()))) return visitor.mismatch(a, b);
  if constexpr (has<DataAndSize, T>) {
    walk_buffer<Own>(visitor, b, a.data(), b.data(), size);
  } else {
    for (auto of_a = a.begin(), of_b = b.begin(); of_a != a.end(); ++of_a, ++of_b) {
      note_node(visitor, of_a, of_b);
      walk_part<Own>(visitor, *of_a, *of_b);
    }
  }
}

template <class Own, class V, class T>
void walk_map(V& visitor, T& a, T& b) {
  if (a.size() != b.size()) return visitor.mismatch(a, b);
  for (const auto& entry : a)
    if (a.count(entry.first) != b.count(entry.first)) return visitor.mismatch(a, b);
  for (auto entry = a.begin(); entry != a.end();)
    for (auto [other, last] = b.equal_range(entry->first); other != last; ++other, ++entry) {
      note_node(visitor, entry, other);
      walk_part<Own>(visitor, entry->second, other->second);
    }
}

template <class V, class T, std::size_t... Index>
void walk_variant(V& visitor, T& a, T& b, std::index_sequence<Index...>) {
  if (a.index() != b.index()) return visitor.mismatch(a, b);
  ((a.index() == Index ? walk_part(visitor, *std::get_if<Index>(&a), *std::get_if<Index>(&b)) : void()), ...);
}

template <class Outer, class V, class T>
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
    for_each_field(fields, [&](auto member) {
      // A member inherits the outer destructor's Ownership if its own class does not dispose of it.
      using Own = typename decltype(member)::Own;
      auto &of_a = member.in(std::addressof(a)), &of_b = member.in(std::addressof(b));
      // A constant view may end in room for a copy, which its adjoint lacks.
      if (address_of(std::addressof(of_a)) - address_of(std::addressof(a)) >= sizeof(typename Adjoint<T>::type))
        return visitor.block(std::addressof(of_a), nullptr, sizeof of_a, Tenure::untyped);
      extent.rows = std::min(member.rows_in(std::addressof(a)), member.rows_in(std::addressof(b)));
      walk_part<std::conditional_t<Own::own == Disposal::none, Outer, Own>>(visitor, of_a, of_b, extent);
    });
  });
}

template <class Own, class V, class T>
void walk_part([[maybe_unused]] V& visitor, const T& first, const T& second, [[maybe_unused]] Extent extent) {
  [[maybe_unused]] T& a = const_cast<T&>(first);
  [[maybe_unused]] T& b = const_cast<T&>(second);
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::number) {
    if (!visitor.skips_repeats || visitor.entered.is_new(address_of(&a), 0)) visitor.number(a, b);
  } else if constexpr (shape == Shape::pointer) {
    walk_pointer<Own>(visitor, a, b, extent);
  } else if constexpr (shape == Shape::erased || std::is_union_v<T>) {
    if constexpr (std::is_union_v<T>)
      if (holds_of<T>() != Holds::numbers) visitor.block(&a, &b, sizeof a, Tenure::untyped);
    visitor.opaque(a, b);
    visitor.hidden();
  } else if constexpr (is_array_owner<T>) {
    using Pointer = typename T::pointer;
    walk_pointer<Ownership<Disposal::array>>(visitor, field_at<Pointer>(&a, 0), field_at<Pointer>(&b, 0), extent);
  } else if constexpr (shape == Shape::hidden) {
    if (a && visitor.owner(a, b)) visitor.hidden();
  } else if constexpr (shape == Shape::passive) {
    if constexpr (has<DataAndSize, T> && has<AllocatorAndEnd, T>)
      if (a.size() == b.size())
        for (const Tenure tenure : {Tenure::owned, Tenure::untyped})
          visitor.block(a.data(), b.data(), a.size() * sizeof *a.data(), tenure);
  } else if constexpr (shape == Shape::array) {
    walk_elements<Own>(visitor, &a[0], &b[0], std::extent_v<T>);
  } else if constexpr (shape == Shape::sequence) {
    walk_sequence<Own>(visitor, a, b);
  } else if constexpr (shape == Shape::map) {
    walk_map<Own>(visitor, a, b);
  } else if constexpr (shape == Shape::optional || shape == Shape::owner) {
    if (static_cast<bool>(a) != static_cast<bool>(b)) return visitor.mismatch(a, b);
    if constexpr (shape == Shape::optional) {
      if (a) walk_part(visitor, *a, *b);
    } else if (a && visitor.owner(a, b)) {
      walk_node(visitor, a, b);
    }
  } else if constexpr (shape == Shape::weak) {
    visitor.weak(a, b);
  } else if constexpr (shape == Shape::variant) {
    walk_variant(visitor, a, b, std::make_index_sequence<std::variant_size_v<T>>{});
  } else if constexpr (shape == Shape::shared_array) {
    if (!SharedArray<T>::have_one_shape(a, b)) return visitor.mismatch(a, b);
    visitor.shared_array(a, b);
    const std::size_t count = a.data() && b.data() ? b.span() : 0;
    if constexpr (SharedArray<T>::is_on_host) {
      walk_buffer(visitor, b, a.data(), b.data(), count);
    } else {
      walk_device_array(visitor, a, b, count);
    }
  } else if constexpr (has<Strides, T> && has<DataAndSize, T> && has<IsDynamicMatrix, T>) {
    if (a.rows() != b.rows() || a.cols() != b.cols()) return visitor.mismatch(a, b);
    walk_buffer(visitor, b, a.data(), b.data(), a.size());
  } else {
    walk_record<Own>(visitor, a, b, extent);
  }
}

/// Walks two arrays as roots, that is, not as parts of a larger object.
template <class V, class T>
void walk(V& visitor, const T* a, const T* b, std::size_t count) {
  visitor.root = address_of(a);
  visitor.root_bytes = count * sizeof(T);
  visitor.block(a, b, visitor.root_bytes, Tenure::root);
  walk_elements(visitor, a, b, count);
}

template <class V, class T>
void walk(V& visitor, const T& a, const T& b) {
  visitor.root = address_of(std::addressof(a));
  visitor.root_bytes = sizeof(T);
  visitor.block(std::addressof(a), std::addressof(b), sizeof(T), Tenure::root);
  walk_part(visitor, a, b);
}

}  // namespace ebb::detail
