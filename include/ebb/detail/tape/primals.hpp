// A statement that stores its operands' values, and a pointer to the code of its expression:
//
//   y = a + 2 * b     =>     a, a's value | 2 | b, b's value | &kind<Add<leaf, Multiply<constant, leaf>>>
//
// A sweep builds the expression again to get the partials. A replay also overwrites the stored values.
#pragma once

#include <ebb/detail/tape/expression.hpp>
#include <ebb/detail/tape/indices.hpp>
#include <ebb/detail/tape/stream.hpp>
#include <tuple>

namespace ebb::detail {

/// The values that a replay has computed or been given. All others stay as their statements stored them.
template <class Value>
struct Replay {
  std::vector<Value> values;
  IndexSet known;
  bool has_diverged = false;
  Line divergence{};  ///< The first decision that came out differently.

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
};

template <class Value, class Index>
struct PrimalsTrailer {
  static constexpr int most_arguments = 3 * maths::most_terminals;
  static constexpr std::size_t longest = most_arguments * (sizeof(Index) + sizeof(Value));

  /// Room for a statement's arguments. Values are bytes here, so that they are not constructed.
  struct Arguments {
    char bytes[longest];
    char* end = bytes;

    template <class Leaf>
    void operator()(const Leaf& leaf, maths::Unit) {
      (*this)(leaf, Value(1));
    }

    template <class Leaf>
    void operator()(const Leaf& leaf, const Value& partial) {
      if (leaf.index == 0 || maths::is_zero(partial)) return;
      put(end, leaf.index);
      put(end, partial);
    }
  };

  struct Kind {
    std::size_t bytes;
    void (*differentiate)(char* begin, Arguments& arguments);  ///< Null for a decision.
    Value (*replay)(char* begin, Replay<Value>& replay);
  };

  const Kind* kind = nullptr;

  [[nodiscard]] bool has_result() const { return !kind || kind->differentiate; }
  [[nodiscard]] bool is_input() const { return !kind; }
  [[nodiscard]] std::size_t bytes() const { return kind ? kind->bytes : 0; }

  template <class Use>
  void for_each_argument(char*& cursor, const Use& use) const {
    Arguments arguments;
    kind->differentiate(cursor -= kind->bytes, arguments);
    for (char* next = arguments.bytes; next != arguments.end;) {
      const auto index = take_next<Index>(next);
      use(index, take_next<Value>(next));
    }
  }

  template <class Journal, class E>
  static typename Journal::Id write(Journal& journal, const E& expression) {
    Writer<Journal> writer{journal};
    maths::for_each_terminal(expression, writer);
    if (!writer.is_active) return {};
    return journal.close(writer.cursor, {&statement<E>}, journal.indices.fresh());
  }

  template <class Journal, class Leaf>
  static typename Journal::Id write_copy(Journal& journal, const Leaf& leaf, Index result) {
    Writer<Journal> writer{journal};
    writer(leaf);
    return journal.close(writer.cursor, {&statement<Leaf>}, result);
  }

  template <class Test, class Journal, class... Leaves>
  static void write_decision(Journal& journal, Line line, long long outcome, const Leaves&... leaves) {
    Writer<Journal> writer{journal};
    put(writer.cursor, line);
    put(writer.cursor, outcome);
    (writer(leaves), ...);
    if (writer.is_active) journal.close(writer.cursor, {&decision<Test, Leaves...>}, 0);
  }

 private:
  using Constant = maths::Constant<Value>;

  template <class Journal>
  struct Writer {
    Journal& journal;
    char* cursor = journal.cursor();
    bool is_active = false;

    void operator()(const Constant& constant) { put(cursor, constant); }

    template <class Leaf>
    void operator()(const Leaf& leaf) {
      is_active |= journal.is_active({index_of(leaf), stamp_of(leaf)});
      put(cursor, index_of(leaf));
      put(cursor, leaf.value());
    }
  };

  struct StoredLeaf {
    Index index;
    Value stored;

    [[nodiscard]] const Value& value() const { return stored; }
    friend Index index_of(const StoredLeaf& leaf) { return leaf.index; }
    friend Stamp stamp_of(const StoredLeaf&) { return 0; }
  };

  template <class Leaf>
  static StoredLeaf load(const Leaf*, char*& cursor, const Replay<Value>* replay) {
    StoredLeaf leaf{take_next<Index>(cursor), peek<Value>(cursor)};
    if (replay) {
      replay->refresh(leaf.index, leaf.stored);
      put(cursor, leaf.stored);
    } else {
      cursor += sizeof(Value);
    }
    return leaf;
  }

  static Constant load(const Constant*, char*& cursor, const Replay<Value>*) { return take_next<Constant>(cursor); }

  template <class Number, class Op, class Positions, class... Operands>
  static auto load(const maths::Node<Number, Op, Positions, Operands...>*, char*& cursor, const Replay<Value>* replay) {
    // Braces evaluate from left to right.
    return maths::NodeOf<Number, Op, decltype(load(static_cast<const Operands*>(nullptr), cursor, replay))...>{
        load(static_cast<const Operands*>(nullptr), cursor, replay)...};
  }

  template <class E>
  static constexpr std::size_t bytes_of =
      (maths::Census<E>::leaves * (sizeof(Index) + sizeof(Value))) + (maths::Census<E>::constants * sizeof(Constant));

  template <class E>
  static void differentiate(char* begin, Arguments& arguments) {
    maths::spread<false>(load(static_cast<const E*>(nullptr), begin, nullptr), maths::Unit{}, arguments);
  }

  template <class E>
  static Value evaluate(char* begin, Replay<Value>& replay) {
    return load(static_cast<const E*>(nullptr), begin, &replay).value();
  }

  template <class Test, class... Leaves>
  static Value decide_again(char* begin, Replay<Value>& replay) {
    const auto line = take_next<Line>(begin);
    const auto outcome = take_next<long long>(begin);
    const std::array scalars{maths::plain_value(load(static_cast<const Leaves*>(nullptr), begin, &replay))...};
    if (static_cast<long long>(std::apply(Test(), scalars)) != outcome) replay.diverge(line);
    return {};
  }

  template <class E>
  static constexpr Kind statement{bytes_of<E>, &differentiate<E>, &evaluate<E>};

  template <class Test, class... Leaves>
  static constexpr Kind decision{sizeof(Line) + sizeof(long long) + (bytes_of<Leaves> + ...), nullptr,
                                 &decide_again<Test, Leaves...>};
};

}  // namespace ebb::detail
