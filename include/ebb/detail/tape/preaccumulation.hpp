// Preaccumulation replaces the last statements of a tape with one statement for each of their results, which holds that
// result's row of the Jacobian.
#pragma once

#include <ebb/detail/tape/real.hpp>
#include <ebb/detail/tape/sweeps.hpp>

namespace ebb::detail {

/// A hash table from the indices that a region mentions to their adjoints. It stays small however long the tape is.
template <class Index, class Adjoint>
class LocalAdjoints {
 public:
  struct Slot {
    Adjoint adjoint{};
    Index index = 0;
    bool is_used = false;
    bool is_written = false;   ///< Set if a statement of the region has this result.
    bool is_argument = false;  ///< Set if a row refers to the value that the index had before the region.
  };

  /// Returns the slot of `index`, and adds it if it is missing. That may move the other slots.
  EBB_DETAIL_INLINE Slot& operator[](Index index) {
    Slot& guess = slots_[index & mask_];
    return EBB_DETAIL_RARELY(guess.index != index || !guess.is_used) ? add(index) : guess;
  }

  [[nodiscard]] EBB_DETAIL_INLINE Slot& find(Index index) {
    // Indices come in runs, so a long odd step leaves a crowded part of the table at once.
    constexpr std::size_t step = 0x9e3779b9;
    std::size_t place = index & mask_;
    while (slots_[place].is_used && slots_[place].index != index) place = (place + step) & mask_;
    return slots_[place];
  }

  [[nodiscard]] const std::vector<Slot*>& used() const { return used_; }

  void clear() {
    for (Slot* slot : used_) *slot = {};
    used_.clear();
  }

 private:
  Slot& add(Index index) {
    if (EBB_DETAIL_RARELY(4 * used_.size() > mask_)) grow();
    Slot& slot = find(index);
    if (!std::exchange(slot.is_used, true)) used_.push_back(&slot);
    slot.index = index;
    return slot;
  }

  [[gnu::noinline]] void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    mask_ = slots_.size() - 1;
    for (Slot*& slot : used_) slot = &(find(slot->index) = *slot);
  }

  static constexpr std::size_t first_size = 16;

  std::vector<Slot> slots_ = std::vector<Slot>(first_size);
  std::size_t mask_ = first_size - 1;
  std::vector<Slot*> used_;
};

/// Sweeps backwards over the region, for several results at a time. The adjoints that remain belong to its inputs.
template <class Options, class Real = BasicReal<Options>>
class Preaccumulation {
  using Value = typename Options::Value;
  using Index = typename Options::Index;
  using Trailer = PartialsTrailer<Value, Index>;
  static constexpr std::size_t lanes = std::is_floating_point_v<Value> ? 6 : 1;
  using Block = std::array<Value, lanes>;

 public:
  void run(Journal<Options>& journal, Sweeps<Options>& sweeps, const TapePosition& start,
           const std::vector<Real*>& results, Line line) {
    rows_.clear();
    arguments_.clear();
    adjoints_.clear();
    for (std::size_t first = 0; first == 0 || first < results.size(); first += lanes)
      add_rows(journal, start, results.data() + first, std::min(lanes, results.size() - first));
    drop_region(sweeps, start, line);
    journal.cut(start);
    if constexpr (!Options::reuses_indices) journal.indices.cut(start.count);
    std::size_t begin = 0;
    for (const auto& [result, end] : rows_) write_row(journal, *result, std::exchange(begin, end), end);
    avoided_.clear();
  }

 private:
  /// GCC would copy a whole block in pieces of another width than it loads, which stalls each of those loads.
  EBB_DETAIL_INLINE static Block take(Block& from) {
    Block taken;
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < lanes; ++lane) taken[lane] = std::exchange(from[lane], Value());
    return taken;
  }

  template <class Partial>
  EBB_DETAIL_INLINE static void add(Block& sum, const Partial& partial, const Block& factor) {
    // A partial on the tape is not zero. If it is finite too, a zero lane needs no guard.
    if constexpr (std::is_floating_point_v<Partial> && !__FINITE_MATH_ONLY__) {
      if (!EBB_DETAIL_RARELY(!std::isfinite(partial))) {
#pragma GCC unroll 8
        for (std::size_t lane = 0; lane < lanes; ++lane) sum[lane] += partial * factor[lane];
        return;
      }
    }
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < lanes; ++lane) sum[lane] += maths::scale(factor[lane], partial);
  }

  void add_rows(const Journal<Options>& journal, const TapePosition& start, Real* const* results, std::size_t count) {
    for (std::size_t lane = 0; lane < count; ++lane)
      if (journal.is_active(Inside::id(*results[lane]))) adjoints_[index_of(*results[lane])].adjoint[lane] = 1;
    const auto pull = [this](Trailer trailer, std::size_t result, char*& cursor) {
      auto& slot = adjoints_[result];
      slot.is_written = true;
      const Block adjoint = take(slot.adjoint);
      trailer.for_each_argument(
          cursor, [&](Index index, const auto& partial) { add(adjoints_[index].adjoint, partial, adjoint); });
    };
    journal.walk_back(start, journal.position(), pull, [](auto&) {});
    inputs_.clear();
    for (auto* slot : adjoints_.used())
      if ((Options::reuses_indices || !slot->is_written) && slot->index != 0 && !maths::is_zero(slot->adjoint)) {
        slot->is_argument = true;
        inputs_.emplace_back(slot->index, std::exchange(slot->adjoint, {}));
      }
    for (std::size_t lane = 0; lane < count; ++lane) {
      Real& result = *results[lane];
      if (!journal.is_active(Inside::id(result)) || !adjoints_.find(index_of(result)).is_written) continue;
      for (const auto& [index, partials] : inputs_)
        if (!maths::is_zero(partials[lane])) arguments_.emplace_back(index, partials[lane]);
      rows_.emplace_back(&result, arguments_.size());
    }
  }

  void drop_region(Sweeps<Options>& sweeps, const TapePosition& start, Line line) {
    for (const auto* slot : adjoints_.used())
      if (slot->is_written && sweeps.ends.contains(slot->index))
        raise("an input or an output lies within the statements to preaccumulate; start after it", line);
    if constexpr (Options::reuses_indices) {
      sweeps.require_none_waiting(start, line);
      for (const auto* slot : adjoints_.used())
        if (slot->is_written) sweeps.drop(slot->index);
    } else {
      sweeps.drop_from(start, line);
    }
  }

  /// Returns a fresh index that no argument has. An argument's index may be free by now, but later rows still refer to
  /// its old value.
  Index fresh(Journal<Options>& journal) {
    for (;;) {
      const Index index = journal.indices.fresh();
      if (!Options::reuses_indices || !adjoints_.find(index).is_argument) return index;
      avoided_.emplace_back(typename Journal<Options>::Id{index, journal.stamp()});
    }
  }

  /// Writes one row as a statement, or a long row as a chain of sums.
  void write_row(Journal<Options>& journal, Real& result, std::size_t next, std::size_t end) {
    Real sum = result.unwatched();
    while (next < end) {
      typename Trailer::template Writer<Journal<Options>> writer{journal};
      if (sum.is_active()) writer.add(index_of(sum));
      for (; next < end && writer.weighted + 1 < Trailer::most_arguments; ++next)
        writer.add(arguments_[next].first, arguments_[next].second);
      Inside::id(sum) = writer.close(fresh(journal));
    }
    result = sum;
  }

  LocalAdjoints<Index, Block> adjoints_;
  std::vector<std::pair<Index, Block>> inputs_;
  std::vector<std::pair<Index, Value>> arguments_;
  std::vector<std::pair<Real*, std::size_t>> rows_;  ///< Each result, with the end of its part of `arguments_`.
  std::vector<std::remove_reference_t<decltype(Inside::id(std::declval<Real&>()))>> avoided_;
};

}  // namespace ebb::detail
