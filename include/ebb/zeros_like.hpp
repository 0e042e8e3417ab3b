#pragma once

#include <cstring>
#include <ebb/detail/walk.hpp>
#include <ebb/error.hpp>
#include <new>

namespace ebb {
namespace detail {

template <class T>
void construct_zeros(void* room, const T& model);

/// An object of the shape of a model. It never moves, so `T` need not be movable.
template <class T>
class Zeros {
 public:
  explicit Zeros(const T& model) { construct_zeros(room_, model); }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() { get().~T(); }

  T& get() { return *std::launder(reinterpret_cast<T*>(room_)); }

 private:
  alignas(T) unsigned char room_[sizeof(T)];
};

template <class T>
using ElementOf = std::remove_const_t<typename T::element_type>;

/// Whether a smart pointer's value can be made again with plain `new`.
template <class T>
constexpr bool is_renewable() {
  using Element = ElementOf<T>;
  return std::is_move_constructible_v<Element> && (!std::is_polymorphic_v<Element> || std::is_final_v<Element>) &&
         std::is_constructible_v<T, std::unique_ptr<Element>>;
}

[[noreturn]] inline void cannot_make_zeros() {
  fail(
      "ebb::zeros_like cannot rebuild this object: it holds something that cannot be copied, or memory of unknown "
      "size or type. Give its class data() and size(), or build the adjoint yourself");
}

template <class T>
T zeros_owner(const T& model) {
  if (!model) return T();
  if constexpr (is_renewable<T>()) {
    return T(std::make_unique<ElementOf<T>>(std::move(Zeros<ElementOf<T>>(*model).get())));
  } else {
    cannot_make_zeros();
  }
}

/// Turns a copy into zeros, without writing to anything that it shares with its original.
struct Zeroing : Visitor {
  template <class T>
  void number(T&, T& copy) {
    copy = 0;
  }
  template <class T>
  void pointer(T*& original, T*& copy, bool followed) {
    if (std::is_integral_v<T>) return;
    if (copy == original) copy = nullptr;
    if (copy && !followed && std::is_floating_point_v<T>) cannot_make_zeros();
  }
  template <class T>
  void owner(T& original, T& copy) {
    if (copy == original) copy = zeros_owner(original);
  }
  template <class T>
  void mismatch(T&, T&) {
    cannot_make_zeros();
  }
};

template <class T>
void copy_and_zero(void* room, const T& model) {
  if constexpr (std::is_copy_constructible_v<T>) {
    Zeroing zeroing;
    walk(zeroing, model, *::new (room) T(model));
  } else if constexpr (std::is_default_constructible_v<T> && std::is_standard_layout_v<T> && shape_of<T>() == Shape::record) {
    Zeroing zeroing;  // a mutex or an atomic counter
    walk(zeroing, model, *::new (room) T());
  } else {
    cannot_make_zeros();
  }
}

template <class T>
using PushBack = decltype(std::declval<T&>().push_back(std::declval<typename T::value_type>()));

// Containers and plain classes are built part by part, because one that holds a unique_ptr claims
// to be copyable and is not.
template <class T>
void construct_zeros(void* room, const T& model) {
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::array) {
    for (std::size_t i = 0; i < std::extent_v<T>; ++i)
      construct_zeros(static_cast<char*>(room) + (i * sizeof model[0]), model[i]);
  } else if constexpr (shape == Shape::owner) {
    ::new (room) T(zeros_owner(model));
  } else if constexpr (shape == Shape::sequence && has<PushBack, T>) {
    T zeros(model.get_allocator());
    for (const auto& element : model) zeros.push_back(std::move(Zeros<typename T::value_type>(element).get()));
    ::new (room) T(std::move(zeros));
  } else if constexpr (shape == Shape::map) {
    if constexpr (std::is_default_constructible_v<T> && std::is_move_constructible_v<typename T::mapped_type>) {
      T zeros;
      for (const auto& [key, value] : model) zeros.emplace(key, std::move(Zeros<typename T::mapped_type>(value).get()));
      ::new (room) T(std::move(zeros));
    } else {
      copy_and_zero(room, model);
    }
  } else if constexpr (shape == Shape::record && !std::is_trivially_copyable_v<T>) {
    with_fields<T>([&](auto fields) {
      if constexpr (is_memberwise(decltype(fields){})) {
        // The copy brings what is no field: the virtual table pointer, references and bit-fields.
        std::memcpy(room, static_cast<const void*>(std::addressof(model)), __datasizeof(T));
        for_each_field(fields, std::addressof(model), room,
                       [](auto& of_model, auto& of_room) { construct_zeros(std::addressof(of_room), of_model); });
      } else {
        copy_and_zero(room, model);
      }
    });
  } else {
    copy_and_zero(room, model);
  }
}

}  // namespace detail

/// An object of the same shape in fresh storage: numbers are zero and all else is copied. A raw
/// pointer to memory that the object does not own becomes null, which means "no adjoint wanted".
template <class T>
T zeros_like(const T& model) {
  return std::move(detail::Zeros<T>(model).get());
}

}  // namespace ebb
