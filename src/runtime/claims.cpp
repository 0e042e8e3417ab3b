#include "runtime/claims.hpp"

#include <algorithm>

namespace ebb::detail {

std::optional<AddressRange> Claims::take(AddressRange wanted, const void* owner) {
  constexpr std::uintptr_t near = 4096;
  const std::lock_guard guard(lock_);
  AddressRange free{0, UINTPTR_MAX};
  for (const Claim& other : claims_) {
    if (other.owner == owner) continue;
    if (other.begin < wanted.end && wanted.begin < other.end) return std::nullopt;
    if (other.end <= wanted.begin) free.begin = std::max(free.begin, other.end);
    if (other.begin >= wanted.end) free.end = std::min(free.end, other.begin);
  }
  const auto own = std::find_if(claims_.begin(), claims_.end(), [&](const Claim& claim) {
    return claim.owner == owner && free.begin <= claim.begin && claim.end <= free.end &&
           claim.begin < wanted.end + near && wanted.begin < claim.end + near;
  });
  if (own == claims_.end()) return claims_.emplace_back(Claim{wanted, owner});
  // A claim that grows is likely to go on in that direction.
  const std::uintptr_t ahead = 2 * (own->end - own->begin);
  if (wanted.begin < own->begin) own->begin = wanted.begin - std::min(ahead, wanted.begin - free.begin);
  if (wanted.end > own->end) own->end = wanted.end + std::min(ahead, free.end - wanted.end);
  return *own;
}

}  // namespace ebb::detail
