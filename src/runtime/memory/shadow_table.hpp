// A hash table that finds shadows by address, for memory that has no shadow of the same shape.
//
// The table maps each page to its *extent*, which is a run of pages whose shadows lie side by side. Nobody knows where
// a user's array ends, so extents grow as they are used: a new page joins its neighbours, and their shadows move to a
// larger block. An extent is *pinned*, and never moves again, once `slot` has given out an address in it. It is
// *lent*, and does not move for the time being, while the threads of a region have windows on it.
#pragma once

#include <cstdint>
#include <ebb/abi/windows.hpp>
#include <optional>
#include <vector>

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

  class Loans;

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
    bool is_lent;

    [[nodiscard]] bool is_fixed() const { return is_pinned || is_lent; }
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
  Extent* extent_of(Keys keys);
  static std::optional<Keys> keys_of(const void* address, std::size_t bytes, Plane plane);
  static Window window_on(Extent* extent, Plane plane);

  Arena memory_;
  Page* pages_ = nullptr;  ///< Open addressing; the capacity is a power of two.
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
  std::size_t heap_bytes_ = 0;
};

/// The windows that the threads of one region have. Only one thread at a time may use this.
class ShadowTable::Loans {
 public:
  Window lend(ShadowTable& table, const void* address, std::size_t bytes, Plane plane);

  /// Lets the extents move again, and makes the joins that the loans have prevented. All windows must be closed.
  void take_back();

 private:
  ShadowTable* table_ = nullptr;
  std::vector<Extent*> lent_;
  std::vector<Keys> prevented_;
};

}  // namespace ebb::detail
