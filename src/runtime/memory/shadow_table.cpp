#include "runtime/memory/shadow_table.hpp"

#include <algorithm>
#include <cstring>

namespace ebb::detail {
namespace {

constexpr std::size_t page_bytes = 256;
constexpr std::size_t first_capacity = 16;

// A key is the page's address, with the plane and the misalignment in its free low bits.
constexpr std::uintptr_t plane_shift = 4;
constexpr std::uintptr_t plane_mask = 3 << plane_shift;

}  // namespace

ShadowTable::Page& ShadowTable::find(std::uintptr_t key) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  for (std::size_t index = (key * golden_ratio) >> 32;; ++index) {
    Page& page = pages_[index & (capacity_ - 1)];
    if (page.key == key || !page.slots) return page;
  }
}

void ShadowTable::grow() {
  const std::size_t capacity = std::max(first_capacity, 4 * capacity_);
  const Page* old = std::exchange(pages_, reinterpret_cast<Page*>(memory_.allocate_shadow(capacity * sizeof(Page))));
  std::for_each_n(old, std::exchange(capacity_, capacity), [&](const Page& page) {
    if (page.slots) find(page.key) = page;
  });
}

void* ShadowTable::slot(const void* address, Plane plane) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  const std::uintptr_t misalignment = bits & (size_of(plane) - 1);
  const std::uintptr_t key =
      (bits & ~(page_bytes - 1)) | (static_cast<std::uintptr_t>(plane) << plane_shift) | misalignment;
  if (2 * count_ >= capacity_) grow();
  Page& page = find(key);
  if (!page.slots) {
    page = {key, memory_.allocate_shadow(page_bytes)};
    ++count_;
  }
  return page.slots + ((bits & (page_bytes - 1)) - misalignment);
}

void ShadowTable::clear_numbers() noexcept {
  std::for_each_n(pages_, capacity_, [](const Page& page) {
    if (page.slots && static_cast<Plane>((page.key & plane_mask) >> plane_shift) != Plane::pointer)
      std::memset(page.slots, 0, page_bytes);
  });
}

}  // namespace ebb::detail
