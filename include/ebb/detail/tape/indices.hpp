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

  EBB_DETAIL_INLINE Index fresh(int /*expiring*/ = 0) { return ++count_; }
  Index unused() { return fresh(); }

  void retain(Index) {}
  [[nodiscard]] static constexpr bool is_held(Index) { return true; }

  [[nodiscard]] bool survives(Index index, const Generations::Limit& limit) const { return index <= limit.count; }
  void cut(Index count) { count_ = count; }

 private:
  Index count_ = 0;
};

/// The number of operands in this thread's expressions that have a PinnedId.
inline thread_local std::ptrdiff_t pinned_operands = 0;

/// The identifier of an operand in an expression, which may outlive the operand's variable. While it exists, no index
/// is reused. It only counts itself, so that a whole expression takes one addition.
template <class Index>
class PinnedId {
 public:
  EBB_DETAIL_INLINE PinnedId(Identifier<Index> id) noexcept : id_(id), count_(&pinned_operands) { ++pinned_operands; }
  EBB_DETAIL_INLINE PinnedId(const PinnedId& other) noexcept : PinnedId(static_cast<Identifier<Index>>(other)) {}
  EBB_DETAIL_INLINE PinnedId(PinnedId&& other) noexcept : id_(other.id_), count_(other.count_) {
    other.count_ = nullptr;
  }

  PinnedId& operator=(PinnedId other) noexcept {
    std::swap(id_, other.id_);
    std::swap(count_, other.count_);
    return *this;
  }

  EBB_DETAIL_INLINE ~PinnedId() {
    if (count_ == &pinned_operands) --pinned_operands;
  }

  EBB_DETAIL_INLINE operator Identifier<Index>() const {
    return {id_.index, count_ == &pinned_operands ? id_.stamp : id_.stamp | uncounted};
  }

 private:
  Identifier<Index> id_;
  const std::ptrdiff_t* count_;
};

/// Reuses an index once its last holder has gone. So the adjoints take only as much room as the live values.
template <class Index>
class ReusedIndices {
 public:
  [[nodiscard]] Index count() const { return static_cast<Index>(holders_.size() - 1); }
  [[nodiscard]] std::size_t left() const { return SIZE_MAX; }

  /// `expiring` counts the pinned operands that will not be used after this statement.
  EBB_DETAIL_INLINE Index fresh(int expiring = 0) {
    if (EBB_DETAIL_RARELY(free_count_ == 0 || pinned_operands != expiring)) return unused(expiring);
    return revive(free_[--free_count_]);
  }

  /// Returns an index that no statement on the tape has used, so that no other value shares its adjoint.
  [[gnu::noinline]] Index unused(int expiring = 0) {
    if (!unused_.empty() && pinned_operands == expiring) {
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

  /// Returns whether a variable holds the index. If only an expression does, the index is already among the free ones.
  [[nodiscard]] EBB_DETAIL_INLINE bool is_held(Index index) const { return holders_[index] >= one_holder; }

  [[nodiscard]] bool survives(Index index, const Generations::Limit&) const { return (holders_[index] & dropped) == 0; }

  /// Marks an index whose statement has been cut from the tape.
  void drop(Index index) { holders_[index] |= dropped; }

  /// Makes every held index valid again. That is safe on an empty tape, where no index means an earlier value.
  void undrop_all() {
    for (std::uint32_t& holders : holders_) holders &= ~dropped;
  }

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

  EBB_DETAIL_INLINE Index revive(Index index) {
    holders_[index] = 0;
    return index;
  }

  std::vector<std::uint32_t> holders_ = {0};
  std::vector<Index> free_;
  std::size_t free_count_ = 0;
  std::vector<Index> unused_;
};

}  // namespace ebb::detail
