// Records which thread owns which range of adjoints. The first thread to add to a range owns it, and adds to it
// directly. The other threads add to their private adjoint buffers until the region ends.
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

class OwnedRanges {
 public:
  /// Makes `owner` own the range `wanted`, and returns the whole owned range that contains it. Returns nothing if
  /// another thread owns a part of `wanted`.
  std::optional<AddressRange> take(AddressRange wanted, const void* owner);

 private:
  struct OwnedRange : AddressRange {
    const void* owner;
  };

  std::mutex lock_;
  std::vector<OwnedRange> ranges_;
};

}  // namespace ebb::detail
