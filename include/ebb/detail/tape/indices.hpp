// Allocates the indices that identify active values, and the stamps that show whether an index is still valid.
#pragma once

#include <atomic>
#include <ebb/detail/tape/basics.hpp>
#include <limits>
#include <random>

namespace ebb::detail {

using Stamp = std::uint32_t;

/// Identifies a value on a tape. A passive value has index zero. The stamp fits in what would otherwise be padding
/// after a double and its index.
template <class Index>
struct Identifier {
  Index index = 0;
  Stamp stamp = 0;
};

/// This bit of a stamp marks a copy that was made where its tape could not count the reference.
inline constexpr Stamp uncounted = Stamp{1} << 31;

/// Tracks the generations of a recording. Each cut starts a generation, which gets the next stamp. The stamps of other
/// recordings are far from these.
class Generations {
 public:
  /// How much remains of the tape that a generation saw.
  struct Limit {
    std::size_t count;
    std::size_t place;
    std::size_t entries;
  };

  /// Starts a new recording, and returns its first stamp.
  Stamp restart() {
    // The random start tells processes apart. Steps of the golden ratio keep recent recordings furthest from each
    // other.
    static std::atomic<Stamp> last{std::random_device()()};
    runs_.assign(1, {0, endless});
    size_ = 1;
    return first_ = 1 + ((last += 0x9e3779b9) >> 2);
  }

  /// Records a cut at `at`, and returns the new generation's stamp.
  Stamp cut(Limit at) {
    const auto reaches = [&](const Limit& limit) { return limit.place >= at.place && limit.entries >= at.entries; };
    while (runs_.size() > 1 && reaches(runs_[runs_.size() - 2].limit)) runs_.pop_back();
    runs_.back().limit = at;
    runs_.push_back({size_, endless});
    return first_ + size_++;
  }

  /// Returns whether this recording gave out `stamp`. Any thread may call it.
  [[nodiscard]] EBB_DETAIL_INLINE bool has(Stamp stamp) const {
    return stamp - first_.load(std::memory_order_relaxed) < size_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] EBB_DETAIL_INLINE const Limit& limit(Stamp stamp) const {
    const Stamp generation = stamp - first_.load(std::memory_order_relaxed);
    const Run& guess = runs_[std::min<std::size_t>(generation, runs_.size() - 1)];
    return EBB_DETAIL_RARELY(guess.first > generation) ? search(generation) : guess.limit;
  }

 private:
  /// Consecutive generations that share one limit. So rewinding to one position repeatedly takes no more memory.
  struct Run {
    Stamp first;
    Limit limit;
  };

  [[nodiscard, gnu::noinline, gnu::cold, gnu::pure]] const Limit& search(Stamp generation) const {
    const auto has_begun = [&](const Run& run) { return run.first <= generation; };
    return std::prev(std::partition_point(runs_.begin(), runs_.end(), has_begun))->limit;
  }

  static constexpr Limit endless{SIZE_MAX, SIZE_MAX, SIZE_MAX};

  std::atomic<Stamp> first_{0};
  std::atomic<Stamp> size_{0};
  std::vector<Run> runs_;
};

[[noreturn]] inline void raise_overflow() {
  raise("the tape has run out of indices; give its options a wider Index, or set reuses_indices");
}

/// Gives the n-th statement the index n. So no statement stores its result's index, and a number needs no destructor.
template <class Index>
class LinearIndices {
 public:
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] std::size_t left() const { return std::numeric_limits<Index>::max() - count_; }

  EBB_DETAIL_INLINE Index fresh() { return ++count_; }
  Index unused() { return fresh(); }

  [[nodiscard]] bool survives(Index index, const Generations::Limit& limit) const { return index <= limit.count; }
  void cut(Index count) { count_ = count; }

 private:
  Index count_ = 0;
};

/// Reuses an index once its last holder has gone. So the adjoints take only as much room as the live values.
template <class Index>
class ReusedIndices {
 public:
  [[nodiscard]] Index count() const { return static_cast<Index>(holders_.size() - 1); }
  [[nodiscard]] std::size_t left() const { return SIZE_MAX; }

  EBB_DETAIL_INLINE Index fresh() {
    if (EBB_DETAIL_RARELY(free_count_ == 0)) return unused();
    return revive(free_[--free_count_]);
  }

  /// Returns an index that no statement on the tape has used, so that no other value shares its adjoint.
  [[gnu::noinline]] Index unused() {
    if (!unused_.empty()) {
      const Index index = unused_.back();
      unused_.pop_back();
      return revive(index);
    }
    if (count() == std::numeric_limits<Index>::max()) raise_overflow();
    free_.resize(holders_.size());
    holders_.push_back(0);
    return count();
  }

  EBB_DETAIL_INLINE void retain(Index index) { holders_[index] += one_holder; }

  EBB_DETAIL_INLINE void release(Index index) {
    holders_[index] -= one_holder;
    if (holders_[index] < one_holder) free_[free_count_++] = index;
  }

  [[nodiscard]] bool survives(Index index, const Generations::Limit&) const { return (holders_[index] & dropped) == 0; }

  /// Marks an index whose statement has been cut from the tape.
  void drop(Index index) { holders_[index] |= dropped; }

  /// Is called after a cut, when the remaining statements have no index above `count`.
  void cut(Index count) {
    Index* end = free_.data() + free_count_;
    Index* above = std::partition(free_.data(), end, [&](Index index) { return index <= count; });
    unused_.insert(unused_.end(), above, end);
    free_count_ = above - free_.data();
  }

 private:
  static constexpr std::uint32_t dropped = 1;
  static constexpr std::uint32_t one_holder = 2;

  Index revive(Index index) {
    holders_[index] = 0;
    return index;
  }

  std::vector<std::uint32_t> holders_ = {0};
  std::vector<Index> free_;
  std::size_t free_count_ = 0;
  std::vector<Index> unused_;
};

}  // namespace ebb::detail
