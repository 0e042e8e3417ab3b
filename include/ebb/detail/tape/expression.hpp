// Expression templates, which represent the right-hand side of a statement as a tree of types. Nodes hold their
// operands by value, so keeping an expression in an `auto` variable is safe.
#pragma once

#include <ebb/detail/tape/operations.hpp>

namespace ebb::detail::maths {

/// An expression with more leaves and constants than this is recorded in parts.
inline constexpr int most_terminals = 64;

template <class Value>
struct Constant {
  ScalarOf<Value> number;

  [[nodiscard]] EBB_DETAIL_INLINE Value unwatched() const { return number; }
};

template <class Number, class Op, class Positions, class... Operands>
class Node;

/// Counts the leaves and constants of an expression. An operand that is no Constant or Node is a leaf: a variable.
template <class T>
struct Census {
  static constexpr bool is_leaf = true;
  static constexpr int leaves = 1;
  static constexpr int constants = 0;
};
template <class Value>
struct Census<Constant<Value>> {
  static constexpr bool is_leaf = false;
  static constexpr int leaves = 0;
  static constexpr int constants = 1;
};
template <class Number, class Op, class Positions, class... Operands>
struct Census<Node<Number, Op, Positions, Operands...>> {
  static constexpr bool is_leaf = false;
  static constexpr int leaves = (Census<Operands>::leaves + ...);
  static constexpr int constants = (Census<Operands>::constants + ...);
};

/// Calls `visit(leaf, weight * partial)` for each leaf. With `OnlyUnits` it visits only the leaves whose partial is
/// known to be one.
template <bool OnlyUnits, class E, class Weight, class Visit>
EBB_DETAIL_INLINE void spread(const E& operand, const Weight& weight, Visit& visit) {
  if constexpr (Census<E>::is_leaf) {
    visit(operand, weight);
  } else {
    operand.template spread<OnlyUnits>(weight, visit);
  }
}

/// Calls `visit` for each leaf and each constant, from left to right.
template <class E, class Visit>
EBB_DETAIL_INLINE void for_each_terminal(const E& operand, Visit& visit) {
  if constexpr (Census<E>::is_leaf || Census<E>::leaves == 0) {
    visit(operand);
  } else {
    operand.for_each_terminal(visit);
  }
}

/// A drop-in specialises this base class to give the expressions of its numbers more members.
template <class Number, class Expression>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it has no state
struct MoreMembers : Operand<Number> {};

template <int K, class T>
struct Held {
  EBB_DETAIL_INLINE explicit Held(T&& given) : operand(std::move(given)) {}
  EBB_DETAIL_INLINED_MEMBERS(Held);

  T operand;
};

template <class Number, class Op, int... K, class... Operands>
class Node<Number, Op, std::integer_sequence<int, K...>, Operands...>
    : public MoreMembers<Number, Node<Number, Op, std::integer_sequence<int, K...>, Operands...>> {
 public:
  using Value = typename Number::Value;

  EBB_DETAIL_INLINE explicit Node(Operands... operands)
      : value_(Op::value(operands.unwatched()...)), held_(std::move(operands)...) {}
  EBB_DETAIL_INLINED_MEMBERS(Node);

  [[nodiscard]] EBB_DETAIL_INLINE const Value& value(Line line = Line::here()) const {
    maths::note_reading(line, *this);
    return value_;
  }
  [[nodiscard]] EBB_DETAIL_INLINE const Value& unwatched() const { return value_; }

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  explicit operator T() const {
    return maths::converted<T>(*this);
  }

  template <bool OnlyUnits, class Weight, class Visit>
  EBB_DETAIL_INLINE void spread(const Weight& weight, Visit& visit) const {
    if constexpr (std::is_same_v<Op, Multiply> && !OnlyUnits && (Census<Operands>::is_leaf && ...)) {
      // x * x is recorded with one argument, whose partial is 2 x.
      if (index_of(at<0>(held_)) == index_of(at<1>(held_)) && stamp_of(at<0>(held_)) == stamp_of(at<1>(held_)))
        return visit(at<0>(held_), maths::scale(weight, Value((at<K>(held_).unwatched() + ...))));
    }
    (spread_to<OnlyUnits, K>(at<K>(held_), weight, visit), ...);
  }

  template <class Visit>
  EBB_DETAIL_INLINE void for_each_terminal(Visit& visit) const {
    (maths::for_each_terminal(at<K>(held_), visit), ...);
  }

 private:
  struct All : Held<K, Operands>... {
    EBB_DETAIL_INLINE explicit All(Operands&&... operands) : Held<K, Operands>(std::move(operands))... {}
    EBB_DETAIL_INLINED_MEMBERS(All);
  };

  template <int Position, class T>
  EBB_DETAIL_INLINE static const T& at(const Held<Position, T>& held) {
    return held.operand;
  }

  template <bool OnlyUnits, int Position, class E, class Weight, class Visit>
  EBB_DETAIL_INLINE void spread_to([[maybe_unused]] const E& operand, [[maybe_unused]] const Weight& weight,
                                   [[maybe_unused]] Visit& visit) const {
    using Partial = decltype(maths::partial<Op, Position>(at<K>(held_).unwatched()..., value_));
    if constexpr (Census<E>::leaves > 0 && !std::is_same_v<Partial, Flat> &&
                  (!OnlyUnits || std::is_same_v<Partial, Unit>))
      maths::spread<OnlyUnits>(
          operand, maths::scale(weight, maths::partial<Op, Position>(at<K>(held_).unwatched()..., value_)), visit);
  }

  Value value_;
  All held_;
};

template <class Number, class Op, class... Operands>
using NodeOf = Node<Number, Op, std::make_integer_sequence<int, sizeof...(Operands)>, Operands...>;

/// Returns what a node holds for a constant, a variable or another node.
template <class Leaf, class T>
EBB_DETAIL_INLINE auto as_operand(T&& operand) {
  using Value = typename Leaf::Value;
  if constexpr (is_constant<std::decay_t<T>>) {
    return Constant<Value>{static_cast<ScalarOf<Value>>(operand)};
  } else if constexpr (Census<std::decay_t<T>>::is_leaf) {
    return Leaf(static_cast<const NumberOf<std::decay_t<T>>&>(operand));
  } else {
    return std::decay_t<T>(std::forward<T>(operand));
  }
}

template <class Number, class Op, class... Operands>
EBB_DETAIL_INLINE auto make_node(Operands... operands) {
  using Made = NodeOf<Number, Op, Operands...>;
  if constexpr (Census<Made>::leaves + Census<Made>::constants > most_terminals) {
    return Number(Made(std::move(operands)...));
  } else {
    return Made(std::move(operands)...);
  }
}

}  // namespace ebb::detail::maths
