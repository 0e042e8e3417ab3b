// How an active value is named, and how a name that no longer holds is told from one that does.
#pragma once

#include <atomic>
#include <ebb/detail/tape/basics.hpp>
#include <limits>
#include <random>

namespace ebb::detail {

using Stamp = std::uint32_t;

/// Index zero is a passive value's. The stamp fits in what would be padding after a double and its index.
template <class Index>
struct Identifier {
  Index index = 0;
  Stamp stamp = 0;
};

/// On a copy that was made where its tape could not count it.
inline constexpr Stamp uncounted = Stamp{1} << 31;

/// Each cut of a recording starts a generation, with the next stamp. Those of other recordings are far away.
class Generations {
 public:
  /// How much of the tape remains that a generation saw.
  struct Limit {
    std::size_t count;
    std::size_t place;
    std::size_t entries;
  };

  /// Returns the first stamp.
  Stamp restart() {
    // The random start tells processes apart. Steps of the golden ratio keep recent recordings furthest from each
    // other.
    static std::atomic<Stamp> last{std::random_device()()};
    limits_.assign(1, endless);
    size_ = 1;
    return first_ = 1 + ((last += 0x9e3779b9) >> 2);
  }

  /// Returns the next stamp.
  Stamp cut(Limit at) {
    const auto is_beyond = [&](const Limit& limit) { return limit.place > at.place || limit.entries > at.entries; };
    for (auto limit = limits_.rbegin(); limit != limits_.rend() && is_beyond(*limit); ++limit) *limit = at;
    limits_.push_back(endless);
    return first_ + size_++;
  }

  /// Any thread may ask.
  [[nodiscard]] EBB_DETAIL_INLINE bool has(Stamp stamp) const {
    return stamp - first_.load(std::memory_order_relaxed) < size_.load(std::memory_order_relaxed);
  }

  [[nodiscard]] EBB_DETAIL_INLINE const Limit& limit(Stamp stamp) const {
    return limits_[stamp - first_.load(std::memory_order_relaxed)];
  }

 private:
  static constexpr Limit endless{SIZE_MAX, SIZE_MAX, SIZE_MAX};

  std::atomic<Stamp> first_{0};
  std::atomic<Stamp> size_{0};
  std::vector<Limit> limits_;
};

[[noreturn]] inline void raise_overflow() {
  raise("the tape has run out of indices; give its options a wider Index, or set reuses_indices");
}

/// The n-th statement has index n. So no statement stores its own, and a number needs no destructor.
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

/// An index is used again when its last holder has gone. So the adjoints take only as much room as the live values.
template <class Index>
class ReusedIndices {
 public:
  [[nodiscard]] Index count() const { return static_cast<Index>(holders_.size() - 1); }
  [[nodiscard]] std::size_t left() const { return SIZE_MAX; }

  EBB_DETAIL_INLINE Index fresh() {
    if (EBB_DETAIL_RARELY(free_count_ == 0)) return unused();
    return revive(free_[--free_count_]);
  }

  /// One that no statement has had, so that its adjoint is nobody else's.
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

  /// Its statement is cut from the tape.
  void drop(Index index) { holders_[index] |= dropped; }

  /// The statements that remain have no index above `count`.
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
