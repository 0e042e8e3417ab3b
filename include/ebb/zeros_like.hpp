// Makes an adjoint or a tangent of the same shape as a value.
#pragma once

#include <cstring>
#include <ebb/detail/walk.hpp>
#include <ebb/error.hpp>
#include <new>
#include <typeinfo>
#include <vector>

namespace ebb {
namespace detail {

/// Owns the zeros that views point to.
using ViewStorage = std::vector<std::shared_ptr<void>>;

template <class T>
void construct_zeros(void* room, const T& model, ViewStorage* views);

/// An object of the shape of a model. It never moves, so `T` need not be movable.
template <class T>
class Zeros {
 public:
  explicit Zeros(const T& model, ViewStorage* views = nullptr) { construct_zeros(room_, model, views); }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() {
    if constexpr (std::is_polymorphic_v<T>) {
      get().T::~T();  // it has the model's virtual table, but only the fields of T
    } else {
      std::destroy_n(std::launder(reinterpret_cast<Element*>(room_)), sizeof room_ / sizeof(Element));
    }
  }

  T& get() { return *std::launder(reinterpret_cast<T*>(room_)); }

 private:
  using Element = std::remove_all_extents_t<T>;

  alignas(T) unsigned char room_[sizeof(T)];
};

template <class T>
using ElementOf = std::remove_const_t<typename T::element_type>;

[[noreturn]] inline void cannot_make_zeros() {
  fail(
      "ebb::zeros_like cannot rebuild this object: it holds something that cannot be copied, or memory of unknown "
      "size or type. Give its class data() and size(), or build the adjoint yourself");
}

template <class T>
std::unique_ptr<T> new_zeros(const T& model) {
  const auto give_back = [](T* room) { std::allocator<T>().deallocate(room, 1); };
  std::unique_ptr<T, decltype(give_back)> room(std::allocator<T>().allocate(1), give_back);
  construct_zeros(room.get(), model, nullptr);
  return std::unique_ptr<T>(std::launder(room.release()));
}

template <class Candidate, class Base>
bool is_exactly([[maybe_unused]] const Base& object) {
#ifdef __cpp_rtti
  return typeid(object) == typeid(Candidate);
#else
  fail("ebb::zeros_like of a polymorphic object needs run-time type information; compile without -fno-rtti");
#endif
}

template <class Base, class... Derived>
std::unique_ptr<Base> new_zeros_among(Classes<Derived...>, [[maybe_unused]] const Base& model) {
  std::unique_ptr<Base> zeros;
  [[maybe_unused]] const auto try_as = [&](auto* type) {
    using Candidate = std::remove_pointer_t<decltype(type)>;
    if constexpr (std::is_convertible_v<Candidate*, Base*> && std::is_destructible_v<Candidate> &&
                  (std::has_virtual_destructor_v<Base> || std::is_same_v<Candidate, Base>))
      if (const void* whole = dynamic_cast<const void*>(&model); is_exactly<Candidate>(model))
        zeros = new_zeros(*static_cast<const Candidate*>(whole));
  };
  (try_as(static_cast<Derived*>(nullptr)), ...);
  return zeros;
}

/// An object of the model's dynamic type.
template <class T>
std::unique_ptr<T> new_dynamic_zeros(const T& model) {
  if constexpr (std::is_polymorphic_v<T>) {
    std::unique_ptr<T> zeros;
    with_derived<T>([&](auto classes) { zeros = new_zeros_among(classes, model); });
    if (!zeros)
      fail(
          "ebb::zeros_like needs the object's class to be defined in this file, and its base to have a virtual "
          "destructor");
    return zeros;
  } else {
    return new_zeros(model);
  }
}

template <class T>
T zeros_owner(const T& model) {
  if (!model) return T();
  if constexpr (std::is_constructible_v<T, std::unique_ptr<ElementOf<T>>>) {
    return T(new_dynamic_zeros<ElementOf<T>>(*model));
  } else {
    cannot_make_zeros();
  }
}

template <class T, class = void>
inline constexpr bool is_plain_data = false;
template <class T>
inline constexpr bool is_plain_data<T, std::enable_if_t<!std::is_array_v<T>, std::void_t<Size<T>>>> =
    std::is_trivially_destructible_v<T> && std::is_copy_constructible_v<T>;

/// What the members of a union hold.
struct Survey : Visitor {
  bool has_numbers = false;
  bool has_pointers = false;
  template <class T>
  void number(T&, T&) {
    has_numbers = true;
  }
  template <class T>
  void pointer(T*&, T*&, std::optional<std::size_t>) {
    has_pointers = true;
  }
  template <class T>
  void opaque(T& a, T&) {
    with_fields<T>([&](auto fields) {
      for_each_field(fields, &a, &a, [&](auto& member, auto&) {
        if constexpr (std::is_trivially_copyable_v<std::remove_reference_t<decltype(member)>>) {
          walk(*this, member, member);
        } else {
          has_numbers = has_pointers = true;
        }
      });
    });
  }
  template <class T>
  void mismatch(T&, T&) {}
};

/// Turns a copy into zeros, without writing to anything that it shares with its original.
struct Zeroing : Visitor {
  ViewStorage* views;
  template <class T>
  void number(T&, T& copy) {
    copy = 0;
  }
  template <class T>
  void pointer(T*& original, T*& copy, std::optional<std::size_t> followed) {
    if (std::is_integral_v<T>) return;
    if constexpr (is_plain_data<std::remove_cv_t<T>>)
      if (copy == original && followed && views) {
        const auto elements = std::make_shared<std::vector<std::remove_cv_t<T>>>(original, original + *followed);
        views->push_back(elements);
        copy = elements->data();
        return;
      }
    if (copy == original && followed)
      fail(
          "ebb::zeros_like cannot give storage to a view inside another object; make that view with zeros_like of its "
          "own");
    if (copy == original) copy = nullptr;
    if (copy && !followed && std::is_floating_point_v<T>) cannot_make_zeros();
  }
  /// An empty function captures no number. Which member of a union is in use is not known, so all become zero.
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
  void owner(T& original, T& copy) {
    if (copy == original) copy = zeros_owner(original);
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

template <class T>
void copy_and_zero(void* room, const T& model, ViewStorage* views) {
  if constexpr (std::is_copy_constructible_v<T>) {
    Zeroing zeroing{{}, views};
    walk(zeroing, model, *::new (room) T(model));
  } else if constexpr (std::is_default_constructible_v<T> && std::is_standard_layout_v<T> &&
                       shape_of<T>() == Shape::record) {
    Zeroing zeroing{{}, views};  // a mutex or an atomic counter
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
void construct_zeros(void* room, const T& model, ViewStorage* views) {
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::array) {
    for (std::size_t i = 0; i < std::extent_v<T>; ++i)
      construct_zeros(static_cast<char*>(room) + (i * sizeof model[0]), model[i], views);
  } else if constexpr (shape == Shape::owner) {
    ::new (room) T(zeros_owner(model));
  } else if constexpr (shape == Shape::sequence && has<PushBack, T>) {
    T zeros(model.get_allocator());
    for (const auto& element : model) zeros.push_back(std::move(Zeros<typename T::value_type>(element, views).get()));
    ::new (room) T(std::move(zeros));
  } else if constexpr (shape == Shape::map) {
    if constexpr (std::is_default_constructible_v<T> && std::is_move_constructible_v<typename T::mapped_type>) {
      T zeros;
      for (const auto& [key, value] : model)
        zeros.emplace(key, std::move(Zeros<typename T::mapped_type>(value, views).get()));
      ::new (room) T(std::move(zeros));
    } else {
      copy_and_zero(room, model, views);
    }
  } else if constexpr (shape == Shape::record && !std::is_trivially_copyable_v<T> && !is_eigen_view<T>) {
    with_fields<T>([&](auto fields) {
      if constexpr (is_memberwise(decltype(fields){})) {
        // The copy brings what is no field: the virtual table pointer, references and bit-fields.
        std::memcpy(room, static_cast<const void*>(std::addressof(model)), sizeof(T));
        for_each_field(fields, std::addressof(model), room, [&](auto& of_model, auto& of_room) {
          construct_zeros(std::addressof(of_room), of_model, views);
        });
      } else {
        copy_and_zero(room, model, views);
      }
    });
  } else {
    copy_and_zero(room, model, views);
  }
}

/// A class that refers to numbers which it does not own: a span, or Eigen's Map or Ref.
template <class T>
constexpr bool is_view() {
  if constexpr (!has<DataAndSize, T> || shape_of<T>() != Shape::record || std::is_final_v<T>) {
    return false;
  } else if constexpr (has<Strides, T>) {
    return is_eigen_view<T>;
  } else {
    return std::is_trivially_copyable_v<T> &&
           std::is_same_v<decltype(std::declval<T&>().data()), decltype(std::declval<const T&>().data())>;
  }
}

/// A view that keeps alive what it refers to.
template <class View>
class OwningView : public View {
 public:
  OwningView(const View& view, ViewStorage storage) : View(view), storage_(std::move(storage)) {}

 private:
  ViewStorage storage_;
};

}  // namespace detail

/// An object of the same shape in fresh storage: numbers are zero and all else is copied. A raw
/// pointer to memory that the object does not own becomes null, which means "no adjoint wanted".
template <class T, std::enable_if_t<!std::is_polymorphic_v<T> && !detail::is_view<T>() &&
                                        detail::shape_of<T>() != detail::Shape::shared_array,
                                    int> = 0>
T zeros_like(const T& model) {
  return std::move(detail::Zeros<T>(model).get());
}

/// For a view, a writable one that owns its zeros. Its address is an adjoint.
template <class T, std::enable_if_t<!std::is_polymorphic_v<T> && detail::is_view<T>(), int> = 0>
detail::OwningView<typename Adjoint<T>::type> zeros_like(const T& model) {
  detail::ViewStorage storage;
  detail::Zeros<T> zeros(model, &storage);
  return {reinterpret_cast<const typename Adjoint<T>::type&>(zeros.get()), std::move(storage)};
}

/// For a polymorphic object, one of the same dynamic type.
template <class T, std::enable_if_t<std::is_polymorphic_v<T>, int> = 0>
std::unique_ptr<T> zeros_like(const T& model) {
  return detail::new_dynamic_zeros(model);
}

}  // namespace ebb
