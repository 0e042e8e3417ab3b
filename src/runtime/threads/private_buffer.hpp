// A thread's private adjoint buffer, which lets the thread add to shared adjoints without atomics.
//
// The extent of an argument is not known, so the buffer reserves a copy of a *window* of address space around such
// adjoints. A sum just outside a window gets a larger one that includes it, so that an array soon has a single window.
// Only the touched pages take memory. The thread adds at a constant distance from the real adjoint,
// and later *flushes* its sums: it adds them to the real adjoints and zeroes them. The buffer is zero outside the
// *pending* ranges, so a flush reads only those.
#pragma once

#include <array>
#include <cstdint>
#include <ebb/abi/teams.hpp>
#include <map>
#include <vector>

#include "runtime/threads/owned_ranges.hpp"

namespace ebb::detail {

class PrivateBuffer {
 public:
  PrivateBuffer() = default;
  PrivateBuffer(const PrivateBuffer&) = delete;
  PrivateBuffer& operator=(const PrivateBuffer&) = delete;
  ~PrivateBuffer();

  static PrivateBuffer& of_this_thread();

  /// Turns the buffer on for a scope. Outside such a scope, or unless `is_contended`, sums go straight to the adjoints.
  /// Threads that share `owned` must not synchronise before `flush_together`.
  class Use {
   public:
    Use(bool is_contended, OwnedRanges* owned);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    bool was_on_;
  };

  SumPlace* places() { return places_.data(); }

  /// Prepares for sums to a range, and sets `place` to the surrounding range that has the same distance to its sums.
  /// Returns false if the range can be neither owned nor buffered.
  bool cover(SumPlace& place, std::uintptr_t begin, std::uintptr_t end, std::size_t entry_bytes);

  /// Adds to an adjoint that `cover` could not cover.
  void spill(std::uintptr_t address, double amount, std::size_t entry_bytes);

  /// Adds the sums that lie in a range to their adjoints, with atomics. The range stays pending.
  void flush(std::uintptr_t begin, std::uintptr_t end);

  /// Sets a place for flushes to the range around an entry that has no pending sums, or has them in only one window.
  void place_flush(SumPlace& place, std::uintptr_t address, std::size_t entry_bytes);

  /// Returns whether `flush` is safe for a range in which other threads' entries lie among the caller's.
  [[nodiscard]] bool can_flush_around(std::uintptr_t begin, std::uintptr_t end) const;
  void flush_all();

  [[nodiscard]] bool has_pending_sums() const;

  /// Flushes all sums without atomics. The other threads must be doing nothing but the same call.
  void flush_together();

 private:
  using Range = AddressRange;

  struct Spilt {
    double amount;
    std::size_t entry_bytes;
  };

  struct Window {
    std::uintptr_t base;  ///< The address at which the window starts, plus the misalignment of its entries.
    std::size_t bytes;
    std::size_t entry_bytes;
    char* memory;
    std::vector<Range> pending;  ///< The ranges are sorted and disjoint.

    [[nodiscard]] std::ptrdiff_t distance() const;
    [[nodiscard]] std::uintptr_t end() const { return base + bytes - entry_bytes; }
    [[nodiscard]] bool fits(std::uintptr_t address, std::size_t its_entry_bytes) const {
      return entry_bytes == its_entry_bytes && (address - base) % entry_bytes == 0;
    }
    [[nodiscard]] std::vector<Range>::const_iterator first_beyond(std::uintptr_t address) const;
    void move_sums(Range range, bool is_atomic) const;
  };

  Window* window_for(Range range, std::size_t entry_bytes);
  void drop_spare_windows();
  bool take_ownership(SumPlace& place, Range range, std::size_t entry_bytes);
  void flush_spilt(std::uintptr_t begin, std::uintptr_t end);
  void forget_flush_places();
  void forget();

  std::vector<Window> windows_;
  std::array<SumPlace, 2 * first_flush_place> places_{};
  std::array<std::uint8_t, first_flush_place> attempts_{};  ///< How often each place has asked to own a range.
  std::vector<SumPlace*> used_places_;
  std::vector<SumPlace*> used_flush_places_;
  std::map<std::uintptr_t, Spilt> spilt_;
  OwnedRanges* owned_ = nullptr;
  std::size_t misses_ = 0;  ///< The calls of `cover` that went to the buffer since it was last empty.
  bool is_on_ = false;
};

}  // namespace ebb::detail
