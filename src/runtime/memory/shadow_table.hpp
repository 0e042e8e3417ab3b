// A hash table that finds shadows by address, for memory that has no shadow of the same shape.
#pragma once

#include <array>
#include <cstdint>
#include <ebb/abi/arena.hpp>

namespace ebb::detail {

/// A *plane* is a type of slot: float, double, long double or pointer. Each plane, and each misalignment within it, has
/// pages of its own. So memory that holds a double now and a pointer later never confuses their shadows.
class ShadowTable {
 public:
  void* slot(const void* address, Plane plane);
  void clear_numbers() noexcept;
  [[nodiscard]] std::size_t bytes() const noexcept { return memory_.bytes(); }

  Arena& memory() { return memory_; }

 private:
  struct Page {
    std::uintptr_t key;
    char* slots;
  };

  Page& find(std::uintptr_t key);
  void grow();

  Arena memory_;
  Page* pages_ = nullptr;  ///< Open addressing; the capacity is a power of two.
  std::size_t capacity_ = 0;
  std::size_t count_ = 0;
};

}  // namespace ebb::detail
