#include "runtime/memory/shadow_table.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace ebb::detail {
namespace {

constexpr std::size_t page_bytes = 512;
constexpr std::size_t first_capacity = 16;

constexpr std::uintptr_t plane_shift = 4;
constexpr std::uintptr_t plane_mask = 3 << plane_shift;

std::uintptr_t key_of(std::uintptr_t address, Plane plane) {
  return (address & ~(page_bytes - 1)) | (static_cast<std::uintptr_t>(plane) << plane_shift);
}

}  // namespace

ShadowTable::Page& ShadowTable::find(Key key) const {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  for (std::size_t index = (key * golden_ratio) >> 32;; ++index) {
    Page& page = pages_[index & (capacity_ - 1)];
    if (page.key == key || !page.extent) return page;
  }
}

void ShadowTable::make_room(std::size_t more_pages) {
  std::size_t capacity = std::max(first_capacity, capacity_);
  while (capacity < 2 * (count_ + more_pages)) capacity *= 2;
  if (capacity == capacity_) return;
  const Page* old = std::exchange(pages_, reinterpret_cast<Page*>(memory_.allocate_shadow(capacity * sizeof(Page))));
  std::for_each_n(old, std::exchange(capacity_, capacity), [&](const Page& page) {
    if (page.extent) find(page.key) = page;
  });
}

/// Makes one extent of these pages. Every extent among them must lie wholly within them, and must not be fixed.
ShadowTable::Extent& ShadowTable::join(Keys keys) {
  std::size_t new_pages = 0;
  for (Key key = keys.begin; key != keys.end; key += page_bytes) new_pages += extent_at(key) ? 0 : 1;
  make_room(new_pages);
  const std::size_t bytes = sizeof(Extent) + keys.bytes();
  const bool is_single = keys.bytes() == page_bytes;
  auto* joined = new (is_single ? memory_.allocate_shadow(bytes) : memory_.allocate_heap_shadow(bytes)) Extent{keys};
  heap_bytes_ += is_single ? 0 : keys.bytes();
  count_ += new_pages;
  for (Key key = keys.begin; key != keys.end; key += page_bytes) {
    Extent* old = std::exchange(find(key), {key, joined}).extent;
    if (!old || old->end != key + page_bytes) continue;
    std::memcpy(joined->shadow_of(old->begin), old->shadow_of(old->begin), old->bytes());
    if (old->bytes() == page_bytes) continue;
    heap_bytes_ -= old->bytes();
    memory_.free_heap_shadow(old);
  }
  if (!is_single)
    std::fill_n(all + (((keys.begin & plane_mask) >> plane_shift) * windows_per_plane), windows_per_plane, Window{});
  return *joined;
}

/// Widens a range that is about to be joined. It takes in the extents that it touches, and then grows until it is half
/// as large again as each of them. So every byte is moved only a logarithmic number of times.
ShadowTable::Keys ShadowTable::with_margins(Keys keys) const {
  Keys largest{};
  const auto take_in = [&](const Extent& extent) {
    keys = {std::min(keys.begin, extent.begin), std::max(keys.end, extent.end)};
    if (extent.bytes() > largest.bytes()) largest = extent;
  };
  for (Key key = keys.begin; key < keys.end; key += page_bytes)
    if (const Extent* extent = extent_at(key)) take_in(*extent);
  const auto extend = [&](Key key, bool is_too_short) {
    const Extent* extent = extent_at(key);
    if (extent ? extent->is_fixed() : !is_too_short) return false;
    if (extent) take_in(*extent);
    keys = {std::min(keys.begin, key), std::max(keys.end, key + page_bytes)};
    return true;
  };
  const auto is_too_short = [&](std::size_t margin) { return margin != 0 && margin < largest.bytes() / 2; };
  while ((keys.begin >= page_bytes && extend(keys.begin - page_bytes, is_too_short(largest.begin - keys.begin))) ||
         extend(keys.end, is_too_short(keys.end - largest.end))) {
  }
  return keys;
}

void* ShadowTable::slot(const void* address, Plane plane) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  const std::uintptr_t misalignment = bits & (size_of(plane) - 1);
  const Key key = key_of(bits, plane) | misalignment;
  Extent* extent = extent_at(key);
  if (!extent) extent = &join({key, key + page_bytes});
  extent->is_pinned = true;
  return extent->shadow_of(key) + ((bits & (page_bytes - 1)) - misalignment);
}

auto ShadowTable::keys_of(const void* address, std::size_t bytes, Plane plane) -> std::optional<Keys> {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  if (bits % size_of(plane) != 0 || bits + bytes > PTRDIFF_MAX) return std::nullopt;
  return Keys{key_of(bits, plane), key_of(bits + bytes - 1, plane) + page_bytes};
}

/// Returns the one extent that has all these pages, or null if it would take moving one that is fixed.
ShadowTable::Extent* ShadowTable::extent_of(Keys keys) {
  if (Extent* extent = extent_at(keys.begin); extent && extent->end >= keys.end) return extent;
  for (Key key = keys.begin; key != keys.end; key += page_bytes)
    if (const Extent* other = extent_at(key); other && other->is_fixed()) return nullptr;
  return &join(with_margins(keys));
}

Window ShadowTable::window_on(Extent* extent, Plane plane) {
  if (!extent) return {};
  return {extent->begin & ~(page_bytes - 1), extent->bytes() / size_of(plane), extent->shadow_of(extent->begin)};
}

Window ShadowTable::window(const void* address, std::size_t bytes, Plane plane) {
  const auto keys = keys_of(address, bytes, plane);
  return window_on(keys ? extent_of(*keys) : nullptr, plane);
}

Window ShadowTable::Loans::lend(ShadowTable& table, const void* address, std::size_t bytes, Plane plane) {
  table_ = &table;
  const auto keys = keys_of(address, bytes, plane);
  if (!keys) return {};
  Extent* extent = table.extent_of(*keys);
  if (!extent) {
    prevented_.push_back(*keys);
  } else if (!std::exchange(extent->is_lent, true)) {
    lent_.push_back(extent);
    for (const Key edge : {extent->begin, extent->end})
      if (table.extent_at(edge - page_bytes) && table.extent_at(edge))
        prevented_.push_back({edge - page_bytes, edge + page_bytes});
  }
  return window_on(extent, plane);
}

void ShadowTable::Loans::take_back() {
  for (Extent* extent : std::exchange(lent_, {})) extent->is_lent = false;
  for (const Keys keys : std::exchange(prevented_, {})) table_->extent_of(keys);
}

void ShadowTable::for_each_value(Plane plane, void (*visit)(void*, const char*, const void*), void* context) const {
  static constexpr char zero[sizeof(long double)]{};
  const std::size_t size = size_of(plane);
  std::for_each_n(pages_, capacity_, [&](const Page& page) {
    if (!page.extent || static_cast<Plane>((page.key & plane_mask) >> plane_shift) != plane) return;
    const auto* primal = reinterpret_cast<const char*>(page.key & ~plane_mask);  // NOLINT(performance-no-int-to-ptr)
    const char* shadows = page.extent->shadow_of(page.key);
    for (std::size_t offset = 0; offset < page_bytes; offset += size)
      if (std::memcmp(shadows + offset, zero, size) != 0) visit(context, primal + offset, shadows + offset);
  });
}

void for_each_looked_up(Arena& arena, Plane plane, void (*visit)(void*, const char*, const void*), void* context) {
  if (arena.windows()) static_cast<const ShadowTable*>(arena.windows())->for_each_value(plane, visit, context);
}

void ShadowTable::clear_numbers() noexcept {
  std::for_each_n(pages_, capacity_, [](const Page& page) {
    if (page.extent && static_cast<Plane>((page.key & plane_mask) >> plane_shift) != Plane::pointer)
      std::memset(page.extent->shadow_of(page.key), 0, page_bytes);
  });
}

}  // namespace ebb::detail
