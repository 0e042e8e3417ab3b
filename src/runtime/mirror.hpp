// A thread's private copy of the adjoints that it adds to.
//
// The extent of an argument is not known, so whole windows of the address space are mirrored. Only the pages that are
// used take memory. All of it is zero but the ranges that are pending.
#pragma once

#include <array>
#include <cstdint>
#include <ebb/detail/teams.hpp>
#include <map>
#include <vector>

#include "runtime/claims.hpp"

namespace ebb::detail {

class Mirror {
 public:
  Mirror() = default;
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror();

  static Mirror& of_this_thread();

  /// Outside such a scope, or if no other thread adds at the same time, sums go straight to their adjoints.
  /// Threads that share `claims` must not meet before `settle_together`.
  class Use {
   public:
    Use(bool is_contended, Claims* claims);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    bool was_on_;
  };

  SumPlace* places() { return places_.data(); }

  /// Makes a range pending, and `place` as much around it as is. Returns false if it cannot be mirrored.
  bool cover(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes);

  /// For a sum that cannot be mirrored.
  void spill(std::uintptr_t address, double amount, std::size_t entry_bytes);

  /// Adds the sums that lie in a range to their adjoints, with atomics. The range stays pending.
  void settle(std::uintptr_t begin, std::uintptr_t end);

  /// Whether that is safe for a range with entries of other threads among the caller's.
  [[nodiscard]] bool can_settle_around(std::uintptr_t begin, std::uintptr_t end) const;
  void settle_all();

  /// The same without atomics, when all the other threads do nothing else.
  void settle_together();

 private:
  using Range = AddressRange;

  struct Spilt {
    double amount;
    std::size_t entry_bytes;
  };

  struct Window {
    std::uintptr_t base;  ///< Of what it mirrors, plus the misalignment of its entries.
    std::size_t entry_bytes;
    char* memory;
    std::vector<Range> pending;  ///< Sorted and apart.

    [[nodiscard]] std::ptrdiff_t distance() const;
    [[nodiscard]] std::vector<Range>::const_iterator first_beyond(std::uintptr_t address) const;
    void move_sums(Range range, bool is_atomic) const;
  };

  Window* window_for(std::uintptr_t base, std::size_t entry_bytes);
  bool claim(SumPlace& place, Range range, std::size_t entry_bytes);
  void settle_spilt(std::uintptr_t begin, std::uintptr_t end);
  void forget();

  std::vector<Window> windows_;
  std::array<SumPlace, 2 * sum_places_per_type> places_{};
  std::map<std::uintptr_t, Spilt> spilt_;
  Claims* claims_ = nullptr;
  int claims_left_ = 0;
  bool has_places_ = false;
  bool is_on_ = false;
};

}  // namespace ebb::detail
