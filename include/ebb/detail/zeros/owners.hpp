// Builds the zeros that a unique or a shared pointer owns, in the dynamic type of their model.
#pragma once

#include <ebb/detail/zeros/workshop.hpp>
#include <typeinfo>

namespace ebb::detail {

template <class T>
using ElementOf = std::remove_const_t<typename T::element_type>;

template <class T>
std::unique_ptr<T> new_zeros(const T& model, Workshop& shop) {
  const auto give_back = [](T* room) { std::allocator<T>().deallocate(room, 1); };
  std::unique_ptr<T, decltype(give_back)> room(std::allocator<T>().allocate(1), give_back);
  construct_zeros(room.get(), model, shop);
  return std::unique_ptr<T>(std::launder(room.release()));
}

template <class T, class Use>
void as_whole(const T& model, const Use& use) {
  if (!as_dynamic(model, use))
    fail(
        "ebb::zeros_like needs the object's class to be defined in this file, and run-time type information; define it "
        "here, and compile without -fno-rtti");
}

/// Allocates zeros of the dynamic type `Whole`, which will be deleted as a `T`.
template <class T, class Whole>
std::unique_ptr<T> new_zeros_as([[maybe_unused]] const Whole& model, [[maybe_unused]] Workshop& shop) {
  if constexpr (std::has_virtual_destructor_v<T> || std::is_same_v<Whole, T>) {
    return new_zeros(model, shop);
  } else {
    fail("ebb::zeros_like needs the object's base to have a virtual destructor");
  }
}

template <class T>
std::unique_ptr<T> new_dynamic_zeros(const T& model, Workshop& shop) {
  std::unique_ptr<T> zeros;
  as_whole(model, [&](const auto& whole) { zeros = new_zeros_as<T>(whole, shop); });
  return zeros;
}

/// Empties the shared pointers of one node.
struct Unlinking : Visitor {
  static constexpr bool visits_numbers = false;
  template <class T>
  bool owner(T&, T& pointer) {
    if constexpr (is_instance<std::shared_ptr, T>) pointer.reset();
    return !is_instance<std::shared_ptr, T>;
  }
  template <class T, class Own>
  bool pointer(T*&, T*&, Pointee<Own>&) {
    return Own::own >= Disposal::object;
  }
  template <class T>
  void mismatch(T&, T&) {}
};

template <class T>
struct NodeRoom {
  alignas(T) unsigned char bytes[sizeof(T)];
  bool is_built = false;

  T& get() { return *std::launder(reinterpret_cast<T*>(bytes)); }
  ~NodeRoom() {
    if (is_built) get().~T();
  }

  static void build(const SharedNode& node, Workshop& shop) {
    auto& room = *static_cast<NodeRoom*>(node.room.get());
    construct_zeros(room.bytes, *static_cast<const T*>(node.model), shop);
    room.is_built = true;
  }

  static void unlink(void* room) {
    Unlinking unlinking;
    if (auto& node = *static_cast<NodeRoom*>(room); node.is_built) walk(unlinking, node.get(), node.get());
  }
};

/// Returns a shared pointer to the zeros of `*model`, which are made only once for each node. A pointer to the root
/// object owns nothing, and is corrected once the root is at its final address.
template <class T>
T shared_zeros(const T& model, Workshop& shop) {
  if (address_of(model.get()) - shop.root < shop.root_bytes) return T(T(), model.get());
  T zeros;
  as_whole(*model, [&](const auto& whole) {
    using Room = NodeRoom<std::remove_cv_t<std::remove_reference_t<decltype(whole)>>>;
    const std::uintptr_t address = address_of(std::addressof(whole));
    const std::size_t number = shop.node_numbers.remember(address, sizeof whole, shop.nodes.size());
    if (number == shop.nodes.size())
      shop.nodes.push_back({std::make_shared<Room>(), std::addressof(whole), &Room::build, &Room::unlink});
    const std::shared_ptr<void>& room = shop.nodes[number].room;
    zeros = T(room, &field_at<ElementOf<T>>(static_cast<Room*>(room.get())->bytes, address_of(model.get()) - address));
  });
  return zeros;
}

template <class T>
T zeros_owner(const T& model, [[maybe_unused]] Workshop& shop) {
  if (!model) return T();
  if constexpr (is_instance<std::shared_ptr, T>) {
    return shared_zeros(model, shop);
  } else if constexpr (std::is_constructible_v<T, std::unique_ptr<ElementOf<T>>>) {
    return T(new_dynamic_zeros<ElementOf<T>>(*model, shop));
  } else {
    cannot_make_zeros();
  }
}

}  // namespace ebb::detail
