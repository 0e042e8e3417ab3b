#include "runtime/threads/owned_ranges.hpp"

#include <algorithm>
#include <mutex>

namespace ebb::detail {

std::optional<AddressRange> OwnedRanges::take(AddressRange wanted, const void* owner) {
  constexpr std::uintptr_t near = 4096;
  const std::lock_guard guard(lock_);
  AddressRange free{0, UINTPTR_MAX};
  for (const OwnedRange& other : ranges_) {
    if (other.owner == owner) continue;
    if (other.begin < wanted.end && wanted.begin < other.end) return std::nullopt;
    if (other.end <= wanted.begin) free.begin = std::max(free.begin, other.end);
    if (other.begin >= wanted.end) free.end = std::min(free.end, other.begin);
  }
  const auto own = std::find_if(ranges_.begin(), ranges_.end(), [&](const OwnedRange& range) {
    return range.owner == owner && free.begin <= range.begin && range.end <= free.end &&
           range.begin < wanted.end + near && wanted.begin < range.end + near;
  });
  if (own == ranges_.end()) return ranges_.emplace_back(OwnedRange{wanted, owner});
  // A range that grows is likely to keep growing in that direction, so it is extended further than was asked.
  const std::uintptr_t ahead = std::max(2 * (own->end - own->begin), near / 4);
  if (wanted.begin < own->begin) own->begin = wanted.begin - std::min(ahead, wanted.begin - free.begin);
  if (wanted.end > own->end) own->end = wanted.end + std::min(ahead, free.end - wanted.end);
  return *own;
}

}  // namespace ebb::detail
