// Holds the zeros of an object while ebb::zeros_like builds them.
#pragma once

#include <ebb/detail/objects/links.hpp>
#include <ebb/error.hpp>
#include <new>
#include <vector>

namespace ebb::detail {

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

}  // namespace ebb::detail
