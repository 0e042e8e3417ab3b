// Records which thread owns which range of adjoints. The first thread to add to a range owns it, and adds to it
// directly. The other threads add to their private adjoint buffers until the region ends.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/threads/spin_lock.hpp"

namespace ebb::detail {

struct AddressRange {
  std::uintptr_t begin;
  std::uintptr_t end;
};

class alignas(cache_line) OwnedRanges {
 public:
  /// Makes `owner` own the range `wanted`, and returns the whole owned range that contains it. Returns nothing if
  /// another thread owns a part of `wanted`.
  std::optional<AddressRange> take(AddressRange wanted, const void* owner);

  /// No thread may be taking ranges meanwhile.
  void clear() { ranges_.clear(); }

 private:
  struct OwnedRange : AddressRange {
    const void* owner;
  };

  SpinLock lock_;
  std::vector<OwnedRange> ranges_;
};

}  // namespace ebb::detail
