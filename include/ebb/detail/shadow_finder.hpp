// Finds the shadow of each number in an object, by following its pointers and their shadows side by side.
#pragma once

#include <ebb/detail/pairing.hpp>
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

  /// One of the holder's words points to `target`.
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

  static std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

  Arena& arena_;
  std::map<std::uintptr_t, Region> regions_;
  bool expects_new_pointers_ = false;
};

struct ShadowListing : EveryNumber {
  ShadowFinder& finder;
  std::vector<void*> addresses;

  ShadowListing(Subject named, ShadowFinder& with) : EveryNumber(named), finder(with) {}

  template <class T>
  void number(T&, T& primal) {
    addresses.push_back(finder.shadow_of(&primal, plane_of<T>));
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
