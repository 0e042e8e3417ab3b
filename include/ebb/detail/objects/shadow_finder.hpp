// Finds the shadow of each number in an object, by following its pointers and their shadows side by side.
#pragma once

#include <ebb/detail/objects/pairing.hpp>
#include <map>

namespace ebb::detail {

class ShadowFinder {
 public:
  ShadowFinder(Arena& arena, const void* object, std::size_t bytes, void* shadow) : arena_(arena) {
    regions_[address_of(object)] = {bytes, static_cast<char*>(shadow)};
  }

  /// From now on, a pointer that leads somewhere new was set by a rule, which keeps no shadow of it.
  void expect_new_pointers() { expects_new_pointers_ = true; }

  void* shadow_of(const void* place, Plane plane) {
    auto after = regions_.upper_bound(address_of(place));
    if (after != regions_.begin()) {
      const auto& [begin, region] = *--after;
      if (region.shadow && address_of(place) - begin < region.bytes) return region.shadow + (address_of(place) - begin);
    }
    return arena_.look_up(place, plane);
  }

  /// Records the shadow of the memory at `target`, to which one of the words of `holder` points.
  void follow(const void* holder, std::size_t holder_bytes, const void* target, std::size_t bytes) {
    const bool is_new = expects_new_pointers_ && regions_.count(address_of(target)) == 0;
    char* shadow = nullptr;
    for (std::size_t offset = holder_bytes; offset >= sizeof target;) {
      offset -= sizeof target;
      const auto& word = field_at<const void*>(holder, offset);
      auto& slot = *static_cast<char**>(shadow_of(static_cast<const void*>(&word), Plane::pointer));
      if (is_new) slot = nullptr;
      if (std::memcmp(static_cast<const void*>(&word), static_cast<const void*>(&target), sizeof target) == 0)
        shadow = slot;
    }
    if (target && bytes > 0) regions_[address_of(target)] = {bytes, shadow == target ? nullptr : shadow};
  }

 private:
  struct Region {
    std::size_t bytes;
    char* shadow;
  };

  Arena& arena_;
  std::map<std::uintptr_t, Region> regions_;
  bool expects_new_pointers_ = false;
};

struct ShadowListing : EveryNumber {
  ShadowFinder& finder;
  std::vector<Listed> addresses;

  ShadowListing(Subject named, ShadowFinder& with) : EveryNumber(named), finder(with) {}

  template <class T>
  void number(T& zero, T& primal) {
    addresses.push_back({address_of(&zero), finder.shadow_of(&primal, plane_of<T>)});
  }
  /// Rejects a pointer to memory of unknown extent, since a rule may follow or change it and keeps no shadow of it.
  template <class T, class Own>
  bool pointer(T*&, T*& primal, Pointee<Own>& pointee) {
    if (primal && !pointee.count && !std::is_integral_v<T>) hidden();
    return true;
  }
  void leads(const void* holder, std::size_t holder_bytes, const void* target, std::size_t bytes) {
    finder.follow(holder, holder_bytes, target, bytes);
  }
};

/// A Snapshot that lists shadows in place of the numbers' own addresses.
template <class T>
struct ShadowSnapshot : Snapshot<T> {
  ShadowSnapshot(Subject subject, const T& object, ShadowFinder& finder)
      : Snapshot<T>(subject, object, ShadowListing(subject, finder)) {}
};

}  // namespace ebb::detail
