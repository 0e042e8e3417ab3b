// Makes an adjoint or a tangent of the same shape as a value.
#pragma once

#include <ebb/detail/zeros/copies.hpp>

namespace ebb {
namespace detail {

template <class T>
using PushBack = decltype(std::declval<T&>().push_back(std::declval<typename T::value_type>()));
template <class T>
using Reserve = decltype(std::declval<T&>().reserve(0));

// Containers and plain classes are built part by part, because a container that holds a unique_ptr claims to be
// copyable and is not.
template <class Own, class T>
void construct_zeros(void* room, const T& model, Workshop& shop, [[maybe_unused]] Extent extent) {
  constexpr Shape shape = shape_of<T>();
  if constexpr (shape == Shape::number) {
    ::new (room) T(0);
  } else if constexpr (shape == Shape::array) {
    for (std::size_t i = 0; i < std::extent_v<T>; ++i)
      construct_zeros<Own>(static_cast<char*>(room) + (i * sizeof model[0]), model[i], shop);
  } else if constexpr (shape == Shape::owner) {
    ::new (room) T(zeros_owner(model, shop));
  } else if constexpr (shape == Shape::sequence && has<PushBack, T>) {
    T zeros(model.get_allocator());
    if constexpr (has<Reserve, T>) zeros.reserve(model.size());
    for (const auto& element : model) {
      PartOfZeros<typename T::value_type> part(element, shop, Own{});
      zeros.push_back(std::move(part.get()));
      separate(part.get(), zeros.back(), shop);
    }
    ::new (room) T(std::move(zeros));
  } else if constexpr (shape == Shape::map) {
    if constexpr (std::is_default_constructible_v<T> && std::is_move_constructible_v<typename T::mapped_type>) {
      T zeros;
      for (const auto& [key, value] : model) {
        PartOfZeros<typename T::mapped_type> part(value, shop, Own{});
        separate(part.get(), zeros.emplace_hint(zeros.end(), key, std::move(part.get()))->second, shop);
      }
      ::new (room) T(std::move(zeros));
    } else {
      copy_and_zero<Own>(room, model, shop, extent);
    }
  } else if constexpr (shape == Shape::record && !std::is_trivially_copyable_v<T> && !is_eigen_view<T>) {
    with_fields<T>([&](auto fields) {
      if constexpr (is_memberwise(decltype(fields){})) {
        // The copy supplies what the list of fields omits: the virtual table pointer, references and bit-fields.
        std::memcpy(room, static_cast<const void*>(std::addressof(model)), sizeof(T));
        for_each_field(fields, [&](auto member) {
          using Its = typename decltype(member)::Own;
          constexpr bool owns = Its::own != Disposal::none || is_array_owner<typename decltype(member)::Type>;
          Extent reach = owns ? extent_of(model) : Extent();
          reach.rows = member.rows_in(std::addressof(model));
          construct_zeros<std::conditional_t<Its::own == Disposal::none, Own, Its>>(
              std::addressof(member.in(room)), member.in(std::addressof(model)), shop, reach);
        });
      } else {
        copy_and_zero<Own>(room, model, shop, extent);
      }
    });
  } else {
    copy_and_zero<Own>(room, model, shop, extent);
  }
}

/// Returns zeros that are completed at the caller's address, so that they may point into themselves.
template <class T>
T fresh_zeros(const T& model) {
  Zeros<T> made(model);
  T zeros(std::move(made.get()));
  separate(made.get(), zeros, made.shop());
  link_zeros(model, zeros, made.shop());
  return zeros;
}

/// Returns whether `T` refers to numbers that it does not own, as a span or Eigen's Map or Ref does.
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

/// Returns an object of the same shape as `model`, for use as its adjoint or tangent. Floating-point numbers are zero,
/// and all else is copied. A pointer into `model` leads to the same place in the new object. Any other raw pointer
/// becomes null, which means "no adjoint wanted".
template <class T, std::enable_if_t<!std::is_polymorphic_v<T> && !detail::is_view<T>() &&
                                        detail::shape_of<T>() != detail::Shape::shared_array,
                                    int> = 0>
T zeros_like(const T& model) {
  return detail::fresh_zeros(model);
}

/// Returns a writable view of the same shape as `model`, which owns its zeros. Pass its address as the adjoint.
template <class T, std::enable_if_t<!std::is_polymorphic_v<T> && detail::is_view<T>(), int> = 0>
detail::OwningView<typename Adjoint<T>::type> zeros_like(const T& model) {
  detail::ViewStorage storage;
  detail::Zeros<T> zeros(model, &storage);
  return {reinterpret_cast<const typename Adjoint<T>::type&>(zeros.get()), std::move(storage)};
}

/// Returns zeros of the same dynamic type as the polymorphic object `model`. This file must define that type, and be
/// compiled with run-time type information.
template <class T, std::enable_if_t<std::is_polymorphic_v<T>, int> = 0>
std::unique_ptr<T> zeros_like(const T& model) {
  std::unique_ptr<T> zeros;
  detail::as_whole(model, [&](const auto& whole) {
    using Whole = std::remove_reference_t<decltype(whole)>;
    detail::Workshop shop{nullptr, detail::address_of(std::addressof(whole)), sizeof whole};
    zeros = detail::new_zeros_as<T>(whole, shop);
    const std::uintptr_t offset = detail::address_of(std::addressof(model)) - shop.root;
    detail::link_zeros(whole, detail::field_at<Whole>(reinterpret_cast<char*>(zeros.get()) - offset, 0), shop);
  });
  return zeros;
}

}  // namespace ebb
