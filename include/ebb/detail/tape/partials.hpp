// The format of a statement that stores its partial derivatives:
//
//   y = a + b * c     =>     a | b, c's value | c, b's value | 1 unit, 2 weighted
//
// A partial that is one by the expression's type is not stored. Nor is a passive argument, or a zero partial.
#pragma once

#include <ebb/detail/tape/expression.hpp>
#include <ebb/detail/tape/indices.hpp>
#include <ebb/detail/tape/stream.hpp>

namespace ebb::detail {

/// The end of a statement, from which the rest can be read backwards.
template <class Value, class Index>
struct PartialsTrailer {
  static constexpr unsigned most_arguments = 255;
  static constexpr std::size_t longest = most_arguments * (sizeof(Index) + sizeof(Value));

  std::uint16_t counts = 0;  ///< Both counts share one integer, so that one store writes them.

  [[nodiscard]] unsigned units() const { return counts & 0xffU; }
  [[nodiscard]] unsigned weighted() const { return counts >> 8U; }
  [[nodiscard]] static constexpr bool has_result() { return true; }
  [[nodiscard]] bool is_input() const { return counts == 0; }
  [[nodiscard]] std::size_t bytes() const {
    return ((units() + weighted()) * sizeof(Index)) + (weighted() * sizeof(Value));
  }

  /// Calls `use(index, partial)`, and moves the cursor from the end of the arguments to their start.
  template <class Use>
  EBB_DETAIL_INLINE void for_each_argument(char*& cursor, const Use& use) const {
#pragma GCC unroll 1
    for (unsigned left = weighted(); left > 0; --left) {
      const auto partial = take_previous<Value>(cursor);
      use(take_previous<Index>(cursor), partial);
    }
#pragma GCC unroll 1
    for (unsigned left = units(); left > 0; --left) use(take_previous<Index>(cursor), maths::Unit{});
  }

  template <class Journal>
  struct Writer {
    Journal& journal;
    char* cursor = journal.cursor();
    typename Journal::Id last_unit{};
    Stamp stamp = journal.stamp();
    unsigned units = 0;
    unsigned weighted = 0;

    template <class Leaf>
    [[nodiscard]] EBB_DETAIL_INLINE bool is_active(const Leaf& leaf) const {
      return !EBB_DETAIL_RARELY(stamp_of(leaf) != stamp) || journal.is_active({index_of(leaf), stamp_of(leaf)});
    }

    EBB_DETAIL_INLINE void add(Index index) {
      put(cursor, index);
      ++units;
    }

    EBB_DETAIL_INLINE void add(Index index, const Value& partial) {
      put(cursor, index);
      put(cursor, partial);
      ++weighted;
    }

    EBB_DETAIL_INLINE typename Journal::Id close(Index result) const {
      return journal.close(cursor, {static_cast<std::uint16_t>(units | (weighted << 8U))}, result);
    }
  };

  template <class Journal>
  struct UnitWriter {
    Writer<Journal>& writer;

    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf& leaf, maths::Unit) const {
      if (!writer.is_active(leaf)) return;
      writer.add(index_of(leaf));
      writer.last_unit = {index_of(leaf), stamp_of(leaf)};
    }
  };

  template <class Journal>
  struct WeightedWriter {
    Writer<Journal>& writer;

    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf&, maths::Unit) const {}

    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf& leaf, const Value& partial) const {
      if (writer.is_active(leaf) && !EBB_DETAIL_RARELY(maths::is_zero(partial))) writer.add(index_of(leaf), partial);
    }
  };

  template <class Journal, class E>
  EBB_DETAIL_INLINE static typename Journal::Id write(Journal& journal, const E& expression, int expiring) {
    Writer<Journal> writer{journal};
    UnitWriter<Journal> unit_writer{writer};
    WeightedWriter<Journal> weighted_writer{writer};
    maths::spread<true>(expression, maths::Unit{}, unit_writer);
    maths::spread<false>(expression, maths::Unit{}, weighted_writer);
    // x + 1 has the derivatives of x, and so needs no statement.
    if (writer.weighted == 0 && (writer.units == 0 || (writer.units == 1 && journal.may_share(writer.last_unit))))
      return writer.last_unit;
    return writer.close(journal.indices.fresh(expiring));
  }

  /// Records a copy of `leaf`, even if it is passive.
  template <class Journal, class Leaf>
  static typename Journal::Id write_copy(Journal& journal, const Leaf& leaf, Index result) {
    Writer<Journal> writer{journal};
    writer.add(index_of(leaf));
    return writer.close(result);
  }
};

}  // namespace ebb::detail
