// Finds out whether another process has reached numbers that have derivatives, by a call that has no derivative.
//
// Memory is *exposed* if other processes can access it without a call by its owner. Whoever does so without a
// derivative adds one to a *tally*, which has a counter for each small part of that memory. A derivative notes in which
// parts it has active numbers. If the counter of such a part rises during the call, a derivative may have been lost.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace ebb::detail {

/// Reads the counters of one process. They only ever rise, so any number of derivatives can watch them at once.
class Tally {
 public:
  static constexpr std::size_t parts = 1024;

  struct Counters {
    std::array<std::uint32_t, parts> of_part;
    std::uint32_t total;
  };

  /// A part has 2^shift bytes.
  Tally(const Counters& counters, unsigned shift) : counters_(&counters), shift_(shift) {}

  /// Calls `use(part)` for each part that has some of the bytes from `begin` up to `end`. Parts repeat in a cycle.
  template <class Use>
  static void for_each_part(std::uintptr_t begin, std::uintptr_t end, unsigned shift, const Use& use) {
    const std::uintptr_t first = begin >> shift;
    for (std::uintptr_t part = first; begin < end && part <= (end - 1) >> shift && part - first < parts; ++part)
      use(part % parts);
  }

  /// Must be called before the counters cease to exist.
  void close();

 private:
  friend class TallyWatch;

  void read();

  const Counters* counters_;
  unsigned shift_;
  Counters seen_{};
  std::array<std::uint64_t, parts> last_rise_{};  ///< The time at which each counter was last found to have risen.
};

/// A range of memory is exposed for as long as its object exists.
class ExposedMemory {
 public:
  /// Other processes know the first byte as `offset`.
  ExposedMemory(const void* begin, std::size_t bytes, std::uintptr_t offset, std::shared_ptr<Tally> tally);
  ExposedMemory(const ExposedMemory&) = delete;
  ExposedMemory& operator=(const ExposedMemory&) = delete;
  ~ExposedMemory();

  struct Range {
    std::uintptr_t begin;
    std::uintptr_t end;
    std::uintptr_t offset;
    std::shared_ptr<Tally> tally;
  };
};

/// Watches the tallies during one call of a derivative.
class TallyWatch {
 public:
  /// Forgets all that was noted, and disregards the accesses so far.
  void start();

  /// Notes that the bytes from `begin` up to `end` may hold active numbers, which the line `place` uses.
  void note(std::uintptr_t begin, std::uintptr_t end, const char* place);

  /// Returns the line of some noted numbers that another process has reached, or null.
  [[nodiscard]] const char* find_loss() const;

  /// What to say about that line.
  static const char* const problem;

 private:
  std::uint64_t start_ = 0;
  std::uint64_t version_ = 0;  ///< `ranges_` is a copy of the list of exposed memory, from this version of it.
  std::vector<ExposedMemory::Range> ranges_;
  std::map<std::shared_ptr<Tally>, std::array<const char*, Tally::parts>> places_;
};

}  // namespace ebb::detail
