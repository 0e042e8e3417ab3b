// Handles *links*, which are pointers that lead back into the object that holds them.
//
// One walk over a model and its image lists the blocks of memory that make up the model. A pointer into one of those
// blocks is a link. A second walk sets the image's pointer, or checks it, so that it leads to the same place in the
// block's image.
#pragma once

#include <cstring>
#include <ebb/detail/objects/walk.hpp>

namespace ebb::detail {

/// Returns how many bytes of a buffer a walk searches for numbers. `sizes` keeps that count the same for every copy,
/// whatever the allocator gave to each.
template <class T>
std::size_t bytes_of_numbers(T* a, T* b, Disposal disposal, Memo* sizes) {
  if (holds_of<T>() == Holds::nothing) return 0;
  const std::size_t bytes = common_bytes(a, b, disposal);
  return sizes ? std::min(bytes, sizes->remember(address_of(a), 0, bytes)) : bytes;
}

/// Finds out whether an object has a pointer that could be a link. For most types this compiles to a constant.
struct LinkSearch : Visitor {
  static constexpr bool visits_numbers = false;
  const void* own_data = nullptr;  ///< The data of the root object, if that is a view.
  bool counts_integers = true;
  bool has_links = false;
  bool has_views = false;

  template <class T, class Own>
  bool pointer(T*& a, T*&, Pointee<Own>& pointee) {
    if (!a || (pointee.is_view && a == own_data)) return true;
    if constexpr (Own::own < Disposal::object) {
      has_links |= counts_integers || holds_of<T>() != Holds::nothing;
      has_views |= pointee.is_view;
    } else {
      has_links |= !pointee.count && !std::is_arithmetic_v<T>;
    }
    return true;
  }
  template <class T>
  bool owner(T&, T&) {
    has_links |= is_instance<std::shared_ptr, T>;
    return true;
  }
  template <class T>
  void weak(T&, T&) {
    has_links = true;
  }
  template <class T>
  void opaque(T&, T&) {
    has_links |= shape_of<T>() == Shape::erased;
  }
  template <class T>
  void mismatch(T&, T&) {}

  template <class T>
  void run(const T& object) {
    if constexpr (shape_of<T>() == Shape::record) own_data = extent_of(object).data;
    walk(*this, object, object);
  }
};

template <class T>
bool has_links(const T& object, bool counts_integers = true) {
  LinkSearch search;
  search.counts_integers = counts_integers;
  search.run(object);
  return search.has_links;
}

/// The base of the walks that deal with links.
struct LinkVisitor : Visitor {
  static constexpr bool visits_numbers = false;
  Atlas& atlas;

  explicit LinkVisitor(Atlas& of_model) : atlas(of_model) {}

  /// The elements of an array of numbers are not touched, so its image need not be measured.
  template <class T>
  std::size_t buffer_bytes(T* a, T* b, Disposal disposal) {
    return common_bytes(a, std::is_arithmetic_v<T> ? nullptr : b, disposal);
  }
  template <class T>
  void mismatch(T&, T&) {}

  /// Returns the block into which a pointer leads. The result is `nowhere` if the pointer's class may free it and the
  /// object only borrows the block.
  template <class T, class Own>
  std::size_t find(T* target, const Pointee<Own>& pointee) {
    if (!target || Own::own >= Disposal::object) return nowhere;
    std::size_t element = 0;
    if constexpr (has<Size, T>) element = sizeof(T);
    const std::size_t block =
        atlas.find(target, pointee.count.value_or(0) * element, element, holds_of<T>() != Holds::nothing);
    return block != nowhere && Own::own != Disposal::none && atlas.is_borrowed(block) ? nowhere : block;
  }

  /// Calls `use(offset, target, block)` for each link that a std::function has captured in its own bytes, such as
  /// `this`.
  template <class T, class Use>
  void for_each_capture([[maybe_unused]] const T& function, [[maybe_unused]] const Use& use) {
    if constexpr (is_instance<std::function, T>)
      for (std::size_t offset = 0; function && offset < sizeof(T); offset += sizeof(void*)) {
        const void* target = nullptr;
        std::memcpy(static_cast<void*>(&target), &field_at<char>(&function, offset), sizeof target);
        if (const std::size_t block = atlas.find(target, 1, 0, true); block != nowhere) use(offset, target, block);
      }
  }
};

struct Charting : LinkVisitor {
  using LinkVisitor::LinkVisitor;
  void block(const void* a, const void* b, std::size_t bytes, Tenure tenure) { atlas.add(a, bytes, b, tenure); }
};

/// Reports *strays*, which are pointers to numbers that lie in no known block.
struct Strays {
  bool has_view = false;    ///< The image shares a view with the model.
  bool has_buffer = false;  ///< The image has memory of its own, whose size is not known.
};

/// Gives images the links of their models.
class Linker {
 public:
  template <class T>
  void add(const T* model, const T* image, std::size_t count) {
    Listing listing(*this);
    walk(listing, model, image, count);
  }

  /// Sets the links of `image`. With `keeps_own`, it sets only the pointers that the image shares with its model.
  template <class T>
  Strays connect(const T* model, const T* image, std::size_t count, bool keeps_own = false) {
    Connecting connecting(*this, keeps_own);
    walk(connecting, model, image, count);
    return connecting.strays;
  }

 private:
  struct Image {
    char* begin;
    std::shared_ptr<const void> owner;  ///< It is set if the block is a shared node.
  };

  struct Listing : Charting {
    Linker& linker;
    std::shared_ptr<const void> last_owner;

    explicit Listing(Linker& of) : Charting(of.atlas_), linker(of) {}

    template <class T>
    bool owner(T&, [[maybe_unused]] T& b) {
      if constexpr (is_instance<std::shared_ptr, T>) last_owner = b;
      return true;
    }
    void block(const void* a, const void* b, std::size_t bytes, Tenure tenure) {
      Charting::block(a, b, bytes, tenure);
      if (address_of(last_owner.get()) - address_of(b) >= bytes) last_owner.reset();
      linker.images_.push_back({static_cast<char*>(const_cast<void*>(b)), std::move(last_owner)});
    }
  };

  struct Connecting : LinkVisitor {
    Linker& linker;
    bool keeps_own;
    Strays strays;

    Connecting(Linker& of, bool only_shared) : LinkVisitor(of.atlas_), linker(of), keeps_own(only_shared) {}

    template <class T>
    T* image_of(std::size_t block, T* target) {
      void* image = linker.images_[block].begin + atlas.offset_in(block, target);
      return static_cast<T*>(image);
    }

    template <class T, class Own>
    bool pointer(T*& a, T*& b, Pointee<Own>& pointee) {
      const std::size_t block = find(a, pointee);
      if (block != nowhere && (!keeps_own || a == b)) b = image_of(block, a);
      if (holds_of<T>() != Holds::nothing && a && b) {
        strays.has_view |= pointee.is_view && a == b;
        strays.has_buffer |= block == nowhere && !pointee.count && a != b && holds_of<T>() == Holds::numbers;
      }
      return a != b;
    }

    template <class T>
    bool owner(T& a, T& b) {
      if constexpr (is_instance<std::shared_ptr, T> && shape_of<T>() == Shape::owner)
        if (const std::size_t block = atlas.find(a.get(), 1, 0, true); block != nowhere && !keeps_own)
          b = T(linker.images_[block].owner, image_of(block, a.get()));
      return a != b;
    }

    /// A weak pointer needs an owner in order to be locked. If its target is not a shared node, it borrows the model's.
    template <class T>
    void weak(T& a, T& b) {
      using Shared = decltype(a.lock());
      const Shared target = a.lock();
      const std::size_t block = atlas.find(target.get(), 1, 0, true);
      if (block == nowhere || (keeps_own && b.lock() != target)) return;
      const std::shared_ptr<const void>& node = linker.images_[block].owner;
      b = node ? Shared(node, image_of(block, target.get())) : Shared(target, image_of(block, target.get()));
    }

    template <class T>
    void opaque(T& a, T& b) {
      for_each_capture(a, [&](std::size_t offset, const void* target, std::size_t block) {
        const void*& capture = field_at<const void*>(&b, offset);
        if (keeps_own ? capture == target : (!is_set(b) || capture == target)) capture = image_of(block, target);
      });
    }

    template <class T>
    static bool is_set([[maybe_unused]] const T& function) {
      if constexpr (is_instance<std::function, T>) return static_cast<bool>(function);
      return false;
    }
  };

  Atlas atlas_;
  std::vector<Image> images_;
};

template <class T>
Strays connect(const T* model, const T* image, std::size_t count) {
  Linker linker;
  linker.add(model, image, count);
  return linker.connect(model, image, count);
}

/// Compares the links of an adjoint with those of its argument. A view or a shared node may have its adjoint in
/// separate memory.
struct LinkCheck : LinkVisitor {
  using LinkVisitor::LinkVisitor;
  bool agrees = true;
  bool points_outside = false;

  template <class T, class Own>
  bool pointer(T*& a, T*& b, Pointee<Own>& pointee) {
    const std::size_t block = find(a, pointee);
    if (!a || holds_of<T>() == Holds::nothing) return true;
    if (block == nowhere) {
      points_outside |= !pointee.count;
    } else if (!atlas.is_borrowed(block) && !(pointee.is_view && b && b != a)) {
      agrees &= address_of(b) == atlas.image_of(block, a);
    }
    return true;
  }

  template <class T>
  bool owner([[maybe_unused]] T& a, [[maybe_unused]] T& b) {
    if constexpr (is_instance<std::shared_ptr, T>)
      if (address_of(a.get()) - root < root_bytes) compare(a.get(), b.get());
    return true;
  }

  template <class T>
  void weak(T& a, T& b) {
    compare(a.lock().get(), b.lock().get());
  }

  template <class T>
  void opaque(T& a, T& b) {
    for_each_capture(a, [&](std::size_t offset, const void* target, std::size_t) {
      compare(target, field_at<const void*>(&b, offset));
    });
  }

  void compare(const void* a, const void* b) {
    if (const std::size_t block = atlas.find(a, 1, 0, true); block != nowhere)
      agrees &= address_of(b) == atlas.image_of(block, a);
  }

  template <class T>
  void run(const T& a, const T& b) {
    Charting charting(atlas);
    walk(charting, a, b);
    walk(*this, a, b);
  }
};

template <class T>
bool has_same_links(const T& argument, const T& adjoint) {
  if (!has_links(argument, false)) return true;
  Atlas atlas;
  LinkCheck check(atlas);
  check.run(argument, adjoint);
  return check.agrees;
}

/// Returns whether a raw pointer may lead to numbers that no walk over the object visits.
template <class T>
bool points_outside(const T& object) {
  if (!has_links(object, false)) return false;
  Atlas atlas;
  LinkCheck check(atlas);
  check.run(object, object);
  return check.points_outside;
}

/// Walks two objects, and visits each number of the first only once, even if a view leads to it again.
template <class V, class T>
void walk_numbers(V& visitor, const T& a, const T& b) {
  LinkSearch search;
  search.run(a);
  if (search.has_views) {
    Atlas atlas;
    Charting charting(atlas);
    walk(charting, a, a);
    visitor.skips_repeats = atlas.has_inner_view();
  }
  walk(visitor, a, b);
}

}  // namespace ebb::detail
