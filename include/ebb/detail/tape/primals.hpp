// The format of a statement that stores its operands' values, and a pointer to the code of its expression:
//
//   y = a + 2 * b     =>     a, a's value | 2 | b, b's value | &kind<Add<leaf, Multiply<constant, leaf>>>
//
// A sweep builds the expression again to get the partials. A replay also overwrites the stored values.
#pragma once

#include <ebb/detail/tape/expression.hpp>
#include <ebb/detail/tape/indices.hpp>
#include <ebb/detail/tape/stream.hpp>
#include <optional>
#include <tuple>

namespace ebb::detail {

/// The values that a replay has computed or been given. All other values stay as their statements stored them.
template <class Value>
struct Replay {
  std::vector<Value> values;
  IndexSet known;
  bool is_outdated = false;  ///< Set if the statements' values do not all belong to one point.
  /// Set if the whole tape is at a new point, while the program's variables are at the old one.
  bool has_moved = false;
  bool has_diverged = false;
  Line divergence{};                    ///< The first decision that came out differently.
  std::optional<Line> changed_reading;  ///< The first place where the program read a value that has since changed.

  void set(std::size_t index, const Value& value) {
    if (index >= values.size()) values.resize(index + 1);
    values[index] = value;
    known.insert(index);
  }

  void diverge(Line line) {
    if (!std::exchange(has_diverged, true)) divergence = line;
  }

  void refresh(std::size_t index, Value& value) const {
    if (known.contains(index)) value = values[index];
  }

  /// Returns whether the replay has a value for `index` that differs from `value`.
  [[nodiscard]] bool differs(std::size_t index, const Value& value) const {
    if (!known.contains(index)) return false;
    const auto before = maths::plain_value(value);
    const auto after = maths::plain_value(values[index]);
    return before != after && !(std::isnan(before) && std::isnan(after));
  }
};

template <class Value, class Index>
struct PrimalsTrailer {
  static constexpr int most_arguments = 3 * maths::most_terminals;
  static constexpr std::size_t longest = most_arguments * (sizeof(Index) + sizeof(Value));

  /// Writes the index and the partial of each argument. Values are bytes here, so that they are not constructed.
  struct Arguments {
    char* end;

    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf& leaf, maths::Unit) {
      (*this)(leaf, Value(1));
    }

    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf& leaf, const Value& partial) {
      if (leaf.index == 0 || maths::is_zero(partial)) return;
      put(end, leaf.index);
      put(end, partial);
    }
  };

  struct Kind {
    std::size_t bytes;
    /// Writes the arguments, and returns their end. It is null for a decision or a reading.
    char* (*differentiate)(char* begin, char* arguments);
    Value (*replay)(char* begin, Replay<Value>& replay);
    bool is_reading = false;
  };

  const Kind* kind = nullptr;

  [[nodiscard]] bool has_result() const { return !kind || kind->differentiate; }
  [[nodiscard]] bool is_input() const { return !kind; }
  [[nodiscard]] std::size_t bytes() const { return kind ? kind->bytes : 0; }

  template <class Use>
  EBB_DETAIL_INLINE void for_each_argument(char*& cursor, const Use& use) const {
    char arguments[longest];
    const char* end = kind->differentiate(cursor -= kind->bytes, arguments);
    for (char* next = arguments; next != end;) {
      const auto index = take_next<Index>(next);
      use(index, take_next<Value>(next));
    }
  }

  template <class Journal, class E>
  EBB_DETAIL_INLINE static typename Journal::Id write(Journal& journal, const E& expression, int expiring) {
    Writer<Journal> writer{journal};
    maths::for_each_terminal(expression, writer);
    if (!writer.is_active) return {};
    return writer.close(statement<E>, journal.indices.fresh(expiring));
  }

  template <class Journal, class Leaf>
  static typename Journal::Id write_copy(Journal& journal, const Leaf& leaf, Index result) {
    Writer<Journal> writer{journal};
    writer(leaf);
    return writer.close(statement<Leaf>, result);
  }

  template <class Test, class Journal, class... Leaves>
  static void write_decision(Journal& journal, Line line, long long outcome, const Leaves&... leaves) {
    Writer<Journal> writer{journal};
    put(writer.cursor, line);
    put(writer.cursor, outcome);
    (writer(leaves), ...);
    if (writer.is_active) writer.close(decision<Test, Leaves...>, 0);
  }

  /// Records that the program has read the leaf's plain value.
  template <class Journal, class Leaf>
  static void write_reading(Journal& journal, Line line, const Leaf& leaf) {
    Writer<Journal> writer{journal};
    put(writer.cursor, line);
    writer(leaf);
    writer.close(reading, 0);
  }

 private:
  using Constant = maths::Constant<Value>;

  template <class Journal>
  struct Writer {
    Journal& journal;
    char* cursor = journal.cursor();
    Stamp stamp = journal.stamp();
    bool is_active = false;

    EBB_DETAIL_INLINE void operator()(const Constant& constant) { put(cursor, constant); }

    template <class Leaf>
    EBB_DETAIL_INLINE void operator()(const Leaf& leaf) {
      const bool is_live =
          !EBB_DETAIL_RARELY(stamp_of(leaf) != stamp) || journal.is_active({index_of(leaf), stamp_of(leaf)});
      is_active |= is_live;
      put(cursor, is_live ? index_of(leaf) : Index{0});
      put(cursor, leaf.unwatched());
    }

    EBB_DETAIL_INLINE typename Journal::Id close(const Kind& kind, Index result) {
      if (EBB_DETAIL_RARELY(journal.replayed.has_moved)) follow(kind, cursor - kind.bytes, result, journal.replayed);
      return journal.close(cursor, {&kind}, result);
    }
  };

  /// Brings a new statement, which was computed from variables at the old point, to the point of the last replay.
  [[gnu::noinline]] static void follow(const Kind& kind, char* begin, Index result, Replay<Value>& replay) {
    const Value value = kind.replay(begin, replay);
    if (!kind.differentiate) return;
    replay.set(result, value);
    replay.is_outdated |= replay.has_diverged || replay.changed_reading;
  }

  struct StoredLeaf {
    Index index;
    Value stored;

    [[nodiscard]] const Value& unwatched() const { return stored; }
    friend Index index_of(const StoredLeaf& leaf) { return leaf.index; }
    friend Stamp stamp_of(const StoredLeaf&) { return 0; }
  };

  template <class Leaf>
  EBB_DETAIL_INLINE static StoredLeaf load(const Leaf*, char*& cursor, const Replay<Value>* replay) {
    StoredLeaf leaf{take_next<Index>(cursor), peek<Value>(cursor)};
    if (replay) {
      replay->refresh(leaf.index, leaf.stored);
      put(cursor, leaf.stored);
    } else {
      cursor += sizeof(Value);
    }
    return leaf;
  }

  EBB_DETAIL_INLINE static Constant load(const Constant*, char*& cursor, const Replay<Value>*) {
    return take_next<Constant>(cursor);
  }

  template <class Number, class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE static auto load(const maths::Node<Number, Op, Positions, Operands...>*, char*& cursor,
                                     const Replay<Value>* replay) {
    // The braces make the loads run from left to right.
    return maths::NodeOf<Number, Op, decltype(load(static_cast<const Operands*>(nullptr), cursor, replay))...>{
        load(static_cast<const Operands*>(nullptr), cursor, replay)...};
  }

  template <class E>
  static constexpr std::size_t bytes_of =
      (maths::Census<E>::leaves * (sizeof(Index) + sizeof(Value))) + (maths::Census<E>::constants * sizeof(Constant));

  template <class E>
  static char* differentiate(char* begin, char* room) {
    Arguments arguments{room};
    maths::spread<false>(load(static_cast<const E*>(nullptr), begin, nullptr), maths::Unit{}, arguments);
    return arguments.end;
  }

  template <class E>
  static Value evaluate(char* begin, Replay<Value>& replay) {
    return load(static_cast<const E*>(nullptr), begin, &replay).unwatched();
  }

  template <class Test, class... Leaves>
  static Value decide_again(char* begin, Replay<Value>& replay) {
    const auto line = take_next<Line>(begin);
    const auto outcome = take_next<long long>(begin);
    const std::array scalars{maths::plain_value(load(static_cast<const Leaves*>(nullptr), begin, &replay))...};
    if (static_cast<long long>(std::apply(Test(), scalars)) != outcome) replay.diverge(line);
    return {};
  }

  /// Checks a reading during a replay. The stored value remains the one that the program read.
  static Value read_again(char* begin, Replay<Value>& replay) {
    const auto line = take_next<Line>(begin);
    const auto index = take_next<Index>(begin);
    if (replay.differs(index, peek<Value>(begin)) && !replay.changed_reading) replay.changed_reading = line;
    return {};
  }

  static constexpr Kind reading{sizeof(Line) + sizeof(Index) + sizeof(Value), nullptr, &read_again, true};

  template <class E>
  static constexpr Kind statement{bytes_of<E>, &differentiate<E>, &evaluate<E>};

  template <class Test, class... Leaves>
  static constexpr Kind decision{sizeof(Line) + sizeof(long long) + (bytes_of<Leaves> + ...), nullptr,
                                 &decide_again<Test, Leaves...>};
};

}  // namespace ebb::detail
