// Builds zeros by copying their model, and then giving the copy memory of its own and clearing its numbers.
#pragma once

#include <cstdlib>
#include <cstring>
#include <ebb/detail/zeros/owners.hpp>

namespace ebb::detail {

template <class T, class = void>
inline constexpr bool is_plain_data = false;
template <class T>
inline constexpr bool is_plain_data<T, std::enable_if_t<!std::is_array_v<T>, std::void_t<Size<T>>>> =
    std::is_trivially_destructible_v<T> && std::is_copy_constructible_v<T>;

/// Finds out whether the members of a union hold numbers or pointers.
struct Survey : Visitor {
  bool has_numbers = false;
  bool has_pointers = false;
  template <class T>
  void number(T&, T&) {
    has_numbers = true;
  }
  template <class T, class Own>
  bool pointer(T*&, T*&, Pointee<Own>&) {
    has_pointers = true;
    return false;
  }
  template <class T>
  void opaque(T& a, T&) {
    with_fields<T>([&](auto fields) {
      for_each_field(fields, [&](auto member) {
        if constexpr (std::is_trivially_copyable_v<typename decltype(member)::Type>) {
          walk_part(*this, member.in(&a), member.in(&a));
        } else {
          has_numbers = has_pointers = true;
        }
      });
    });
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// Gives a copy its own instance of all memory that its destructor frees. A class without a user-defined copy
/// constructor would otherwise share that memory with the original.
struct Separating : Visitor {
  static constexpr bool visits_numbers = false;
  Workshop& shop;

  explicit Separating(Workshop& with) : shop(with) {}

  template <class T>
  std::size_t buffer_bytes(T* original, T*, Disposal disposal) {
    return common_bytes(original, nullptr, disposal);
  }

  template <class T, class Own>
  bool pointer([[maybe_unused]] T*& original, [[maybe_unused]] T*& copy, [[maybe_unused]] Pointee<Own>& pointee) {
    if constexpr (Own::own == Disposal::object) {
      if (!original || copy != original) return true;
      copy = nullptr;
      as_dynamic(*original,
                 [&](const auto& whole) { copy = new_zeros_as<std::remove_const_t<T>>(whole, shop).release(); });
    } else if constexpr (is_buffer(Own::own)) {
      if (original && copy)
        return separate<Own::own>(original, copy, pointee.count.has_value() ? *pointee.count : 0,
                                  pointee.is_view || Own::inner != Disposal::none);
    }
    return false;
  }

  template <class T>
  bool owner(T&, T&) {
    return !is_instance<std::shared_ptr, T>;
  }
  template <class T>
  void mismatch(T&, T&) {}

 private:
  /// Gives the copy a buffer of its own, or null if the size is unknown. A buffer that a copy constructor made may be
  /// smaller than the original's allocation, and is then replaced too.
  template <Disposal How, class T>
  bool separate(T* original, T*& copy, std::size_t count, bool is_exact) {
    const bool is_shared = copy == original;
    if (!is_shared && (is_exact || holds_of<T>() == Holds::nothing)) return is_exact;
    const std::size_t bytes = std::max(common_bytes(original, nullptr, How), count * sizeof(T));
    if (bytes == 0) {
      if (!is_shared) cannot_make_zeros();
      copy = nullptr;
      return false;
    }
    if (const std::size_t had = is_shared ? 0 : common_bytes(copy, nullptr, How); had < bytes) {
      void* buffer = How == Disposal::block ? std::malloc(bytes) : ::operator new[](bytes);
      if (!buffer) throw std::bad_alloc();
      void* old = const_cast<std::remove_const_t<T>*>(copy);
      std::memcpy(buffer, static_cast<const void*>(original), bytes);
      if (!is_shared) How == Disposal::block ? std::free(old) : ::operator delete[](old);
      copy = static_cast<T*>(buffer);
    }
    shop.buffer_sizes.remember(address_of(copy), 0, bytes);
    return true;
  }
};

/// Turns a copy into zeros, without writing to anything that it shares with its original.
struct Zeroing : Separating {
  static constexpr bool visits_numbers = true;
  using Separating::Separating;

  template <class T>
  void number(T&, T& copy) {
    copy = 0;
  }
  template <class T, class Own>
  bool pointer(T*& original, T*& copy, Pointee<Own>& pointee) {
    if constexpr (Own::own >= Disposal::object) {
      return Separating::pointer(original, copy, pointee);
    } else {
      if (!original || copy != original) {
        shop.has_strays |= copy && !pointee.count && holds_of<T>() == Holds::numbers;
        return true;
      }
      if (std::is_integral_v<T> && Own::own <= Disposal::used) return false;
      // The destructor would follow a null pointer, or free a view's storage.
      if (Own::own == Disposal::used || (Own::own != Disposal::none && std::is_pointer_v<T>) ||
          (Own::own == Disposal::handed && pointee.count))
        cannot_make_zeros();
      if (!pointee.count) copy = nullptr;
      if constexpr (is_plain_data<std::remove_cv_t<T>>)
        if (pointee.count && shop.views) {
          const auto elements = std::make_shared<std::vector<std::remove_cv_t<T>>>(original, original + *pointee.count);
          shop.views->push_back(elements);
          copy = elements->data();
          return true;
        }
      shop.has_strays |= pointee.count.has_value();
      return false;
    }
  }
  template <class T>
  void weak(T&, T& copy) {
    copy.reset();
  }
  /// Empties a std::function or std::any, so that it captures no number. A union becomes zero as a whole, because its
  /// active member is not known.
  template <class T>
  void opaque(T&, T& copy) {
    if constexpr (std::is_union_v<T>) {
      Survey survey;
      survey.opaque(copy, copy);
      if (survey.has_numbers && survey.has_pointers) cannot_make_zeros();
      if (survey.has_numbers) std::memset(static_cast<void*>(&copy), 0, sizeof copy);
    } else {
      copy = T();
    }
  }
  template <class T>
  bool owner(T& original, T& copy) {
    if constexpr (shape_of<T>() == Shape::owner)
      if (copy == original) {
        copy = zeros_owner(original, shop);
        return false;
      }
    return true;
  }
  template <class T>
  void shared_array(T& original, T& copy) {
    if (copy.data() == original.data()) copy = SharedArray<T>::zeros(original);
  }
  template <class T>
  void mismatch(T&, T&) {
    cannot_make_zeros();
  }
};

/// Separates two objects after a move, which only copies the pointers if the class has a destructor and no move
/// constructor.
template <class T>
void separate([[maybe_unused]] const T& moved_from, [[maybe_unused]] const T& moved_to,
              [[maybe_unused]] Workshop& shop) {
  if constexpr (!std::is_trivially_destructible_v<T>) {
    Separating separating(shop);
    walk_part(separating, moved_from, moved_to);
  }
}

template <class Own, class T>
void copy_and_zero(void* room, const T& model, Workshop& shop, Extent extent) {
  Zeroing zeroing(shop);
  if constexpr (std::is_copy_constructible_v<T>) {
    walk_part<Own>(zeroing, model, *::new (room) T(model), extent);
  } else if constexpr (is_array_owner<T>) {
    walk_part(zeroing, model, *::new (room) T(model.get()), extent);
  } else if constexpr (std::is_default_constructible_v<T> && std::is_standard_layout_v<T> &&
                       shape_of<T>() == Shape::record) {
    walk_part(zeroing, model, *::new (room) T());  // The class holds a mutex or an atomic counter, say.
  } else {
    cannot_make_zeros();
  }
}

}  // namespace ebb::detail
