// Makes an adjoint or a tangent of the same shape as a value.
#pragma once

#include <cstdlib>
#include <cstring>
#include <ebb/detail/objects/links.hpp>
#include <ebb/error.hpp>
#include <new>
#include <typeinfo>
#include <vector>

namespace ebb {
namespace detail {

/// Owns the arrays of zeros to which the views in a new object point.
using ViewStorage = std::vector<std::shared_ptr<void>>;

struct Workshop;

/// An object that several shared pointers own. Nodes may form a cycle, so a node gets its address before it is built.
struct SharedNode {
  std::shared_ptr<void> room;
  const void* model;
  void (*build)(const SharedNode& node, Workshop& shop);
  void (*unlink)(void* object);
};

/// The state that all parts of one object's zeros share while they are built. The *model* is the object whose shape the
/// zeros take.
struct Workshop {
  Workshop() = default;
  Workshop(ViewStorage* storage, std::uintptr_t model, std::size_t bytes)
      : views(storage), root(model), root_bytes(bytes) {}

  ViewStorage* views = nullptr;
  std::uintptr_t root = 0;
  std::size_t root_bytes = 0;
  std::vector<SharedNode> nodes;
  Memo node_numbers;
  Memo buffer_sizes;        ///< The size of each buffer's model. An allocator may give the zeros more.
  bool has_strays = false;  ///< Set if a pointer was copied unchanged, and must prove to lead into the object.
  std::size_t built = 0;

  void build_nodes() {
    while (built < nodes.size()) {
      const SharedNode node = nodes[built++];
      node.build(node, *this);
    }
  }
};

template <class Own = Ownership<>, class T>
void construct_zeros(void* room, const T& model, Workshop& shop, Extent extent = {});

/// Zeros for one part of an object, which are built separately and then moved into place.
template <class T>
class PartOfZeros {
 public:
  template <class Own = Ownership<>>
  PartOfZeros(const T& model, Workshop& shop, Own = {}) {
    construct_zeros<Own>(room_, model, shop);
  }
  PartOfZeros(const PartOfZeros&) = delete;
  PartOfZeros& operator=(const PartOfZeros&) = delete;
  ~PartOfZeros() {
    if constexpr (std::is_polymorphic_v<T>) {
      get().T::~T();  // The copy has the model's virtual table, but only the fields of T.
    } else {
      std::destroy_n(std::launder(reinterpret_cast<Element*>(room_)), sizeof room_ / sizeof(Element));
    }
  }

  T& get() { return *std::launder(reinterpret_cast<T*>(room_)); }

 private:
  using Element = std::remove_all_extents_t<T>;

  alignas(T) unsigned char room_[sizeof(T)];
};

[[noreturn]] inline void cannot_make_zeros() {
  fail(
      "ebb::zeros_like cannot rebuild this object: it holds something that cannot be copied, or memory of unknown "
      "size or type. Give its class data() and size(), or build the adjoint yourself");
}

/// Completes zeros that are at their final address: builds their shared nodes and sets their internal pointers.
template <class T>
void link_zeros(const T& model, const T& zeros, Workshop& shop) {
  shop.build_nodes();
  if (!shop.has_strays && !has_links(model)) return;
  const Strays strays = connect(std::addressof(model), std::addressof(zeros), 1);
  if (strays.has_view)
    fail(
        "ebb::zeros_like cannot give storage to a view inside another object; make that view with zeros_like of its "
        "own");
  if (strays.has_buffer) cannot_make_zeros();
}

/// Holds zeros in the shape of a model. They never move, so `T` need not be movable.
template <class T>
class Zeros {
 public:
  /// Given storage for `views`, the zeros are for Ebb's own use, and the destructor breaks their cycles of shared
  /// nodes.
  explicit Zeros(const T& model, ViewStorage* views = nullptr)
      : shop_{views, address_of(std::addressof(model)), sizeof(T)}, zeros_(model, shop_) {
    link_zeros(model, get(), shop_);
  }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() {
    if (shop_.views)
      for (const SharedNode& node : shop_.nodes) node.unlink(node.room.get());
  }

  T& get() { return zeros_.get(); }
  Workshop& shop() { return shop_; }

 private:
  Workshop shop_;
  PartOfZeros<T> zeros_;
};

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
