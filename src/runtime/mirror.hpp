// A thread's private copy of the adjoints that it adds to.
//
// The extent of an argument is not known, so whole windows of the address space are mirrored. Only the pages that are
// used take memory. Between loops, all of it is zero but the ranges that are pending.
#pragma once

#include <cstdint>
#include <ebb/detail/teams.hpp>
#include <vector>

namespace ebb::detail {

class Mirror {
 public:
  Mirror() = default;
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror();

  static Mirror& of_this_thread();

  /// Sets the range's distance. Returns false if it cannot be mirrored.
  bool cover(SumRange& range);

  /// Adds the pending sums that lie in a range to their adjoints, with atomics.
  void settle(const char* begin, const char* end);
  void settle_all();

  /// The same without atomics, when all the other threads do nothing else.
  void settle_together();

 private:
  struct Window {
    std::uintptr_t key;  ///< The address of what it mirrors, with the size and the misalignment of its entries.
    char* memory;
    std::vector<SumRange> pending;  ///< Sorted and apart.
  };

  Window* window_for(std::uintptr_t key);

  std::vector<Window> windows_;
};

}  // namespace ebb::detail
