// The first thread to add to a range of adjoints may do so directly. The others use their mirrors until the region
// ends.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace ebb::detail {

struct AddressRange {
  std::uintptr_t begin;
  std::uintptr_t end;
};

class Claims {
 public:
  /// All that the owner now has around the range, or nothing if another has a part of it.
  std::optional<AddressRange> take(AddressRange wanted, const void* owner);

 private:
  struct Claim : AddressRange {
    const void* owner;
  };

  std::mutex lock_;
  std::vector<Claim> claims_;
};

}  // namespace ebb::detail
