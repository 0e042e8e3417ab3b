// A hash table that finds shadows by address, for memory that has no shadow of the same shape.
//
// The table maps each page to its *extent*, which is a run of pages whose shadows lie side by side. Nobody knows where
// a user's array ends, so extents grow as they are used: a new page joins its neighbours, and their shadows move to a
// larger block. An extent is *pinned*, and never moves again, once `slot` has given out an address in it.
#pragma once

#include <cstdint>
#include <ebb/abi/windows.hpp>

namespace ebb::detail {

/// A *plane* is a type of slot: float, double, long double or pointer. Each plane, and each misalignment within it, has
/// pages of its own. So memory that holds a double now and a pointer later never confuses their shadows.
class ShadowTable : public Windows {
 public:
  ShadowTable() : Windows{} {}

  void* slot(const void* address, Plane plane);

  /// Returns a closed window if the address is misaligned, or if a pinned extent holds only a part of the range.
  Window window(const void* address, std::size_t bytes, Plane plane);

  void for_each_value(Plane plane, void (*visit)(void*, const char*, const void*), void* context) const;
  void clear_numbers() noexcept;
  [[nodiscard]] std::size_t bytes() const noexcept { return memory_.bytes() + heap_bytes_; }

  Arena& memory() { return memory_; }

 private:
  /// A key is the address of a page, with the plane and the misalignment in its free low bits.
  using Key = std::uintptr_t;

  struct Keys {
    Key begin;
    Key end;

    [[nodiscard]] std::size_t bytes() const { return end - begin; }
  };

  /// The shadows follow the extent in memory.
  struct alignas(std::max_align_t) Extent : Keys {
    bool is_pinned;

    char* shadow_of(Key key) { return reinterpret_cast<char*>(this + 1) + (key - begin); }
  };

  struct Page {
    Key key;
    Extent* extent;
  };

  [[nodiscard]] Page& find(Key key) const;
  [[nodiscard]] Extent* extent_at(Key key) const { return pages_ ? find(key).extent : nullptr; }
  void make_room(std::size_t more_pages);
  [[nodiscard]] Keys with_margins(Keys keys) const;
  Extent& join(Keys keys);

  Arena memory_;
  Page* pages_ = nullptr;  ///< Open addressing; the capacity is a power of two.
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
  std::size_t heap_bytes_ = 0;
};

}  // namespace ebb::detail
