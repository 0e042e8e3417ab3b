// Defines BasicReal, the number type whose arithmetic a tape records.
#pragma once

#include <ebb/detail/tape/journal.hpp>
#include <ebb/detail/tape/libraries.hpp>

namespace ebb {
namespace detail {

struct Counted {};

/// An identifier that counts references to its index, so that the index is not reused while a number holds it.
template <class Options>
class CountedId : public Journal<Options>::Id {
  using Id = typename Journal<Options>::Id;

 public:
  constexpr CountedId() = default;

  EBB_DETAIL_INLINE CountedId(Id id) noexcept : Id(id) {
    if (this->index == 0) return;
    if (Journal<Options>* owner = Journal<Options>::owner_of(this->stamp)) {
      owner->indices.retain(this->index);
    } else {
      this->stamp |= uncounted;
    }
  }

  /// Takes over a reference that the caller has counted.
  EBB_DETAIL_INLINE CountedId(Id id, Counted) noexcept : Id(id) {}

  EBB_DETAIL_INLINE CountedId(const CountedId& other) noexcept : CountedId(static_cast<Id>(other)) {}
  EBB_DETAIL_INLINE CountedId(CountedId&& other) noexcept : Id(std::exchange<Id>(other, {})) {}

  EBB_DETAIL_INLINE CountedId& operator=(CountedId other) noexcept {
    std::swap<Id>(*this, other);
    return *this;
  }

  EBB_DETAIL_INLINE ~CountedId() {
    if (this->index == 0) return;
    if (Journal<Options>* owner = Journal<Options>::owner_of(this->stamp)) owner->indices.release(this->index);
  }
};

/// Gives the tape access to a number's private identifier.
struct Inside {
  template <class Real>
  static auto& id(Real& x) {
    return x.id_;
  }
};

/// The copy of a variable that an expression holds.
template <class Options>
class Leaf {
  using Id = typename Journal<Options>::Id;

 public:
  using Value = typename Options::Value;

  template <class Real, class = maths::CommonNumber<Real>>
  EBB_DETAIL_INLINE explicit Leaf(const Real& x) : value_(x.unwatched()), id_(Id{index_of(x), stamp_of(x)}) {}

  EBB_DETAIL_INLINED_MEMBERS(Leaf);

  [[nodiscard]] EBB_DETAIL_INLINE const Value& unwatched() const { return value_; }
  EBB_DETAIL_INLINE friend auto index_of(const Leaf& x) { return static_cast<Id>(x.id_).index; }
  EBB_DETAIL_INLINE friend Stamp stamp_of(const Leaf& x) { return static_cast<Id>(x.id_).stamp; }

 private:
  Value value_;
  std::conditional_t<Options::reuses_indices, PinnedId<typename Options::Index>, Id> id_;
};

/// The base class of a number whose arithmetic is recorded on a Journal<Options>.
template <class Number, class Options>
class Taped : public maths::Variable<Number> {  // NOLINT(bugprone-crtp-constructor-accessibility): they are inherited
  using Journal = detail::Journal<Options>;
  using Id = typename Journal::Id;

 public:
  using Value = typename Options::Value;

  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): the numbers inherit these constructors
  constexpr Taped() = default;
  constexpr Taped(const Value& value) : value_(value) {}
  // NOLINTEND(bugprone-crtp-constructor-accessibility)

  template <class Constant, std::enable_if_t<maths::is_constant<Constant>, int> = 0>
  constexpr Taped(Constant value) : value_(static_cast<ScalarOf<Value>>(value)) {}

  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE Taped(const maths::Node<Number, Op, Positions, Operands...>& expression)
      : value_(expression.unwatched()), id_(record(expression, 0)) {}

  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE Taped(maths::Node<Number, Op, Positions, Operands...>&& expression)
      : value_(expression.unwatched()), id_(record(expression, (maths::Census<Operands>::leaves + ...))) {}

  [[nodiscard]] constexpr const Value& value([[maybe_unused]] Line line = Line::here()) const {
    if constexpr (replays)
      if (is_active()) watch(line, *this);
    return value_;
  }

  /// Returns whether the number depends on an input.
  [[nodiscard]] constexpr bool is_active() const { return id_.index != 0; }

  // The remaining members are for ebb::detail, and not for users.

  static constexpr bool replays = Options::stores_primals;

  template <class Op, class... Operands>
  EBB_DETAIL_INLINE static auto apply(Operands&&... operands) {
    return maths::make_node<Number, Op>(maths::as_operand<Leaf<Options>>(std::forward<Operands>(operands))...);
  }

  template <class Test, class Outcome, class... Reals>
  static void expect(Line line, Outcome outcome, const Reals&... operands) {
    if (Journal* journal = Journal::ready_for(operands...))
      Journal::Trailer::template write_decision<Test>(*journal, line, static_cast<long long>(outcome), operands...);
  }

  [[nodiscard]] constexpr const Value& unwatched() const { return value_; }

  /// Records that the program has read a value. That is never an error, even for a number from another tape.
  template <class E>
  static void watch(Line line, const E& expression) {
    Journal* journal = Journal::current();
    if (!journal || !journal->is_recording()) return;
    const auto watch_leaf = [&](const auto& leaf) {
      if constexpr (!std::is_same_v<decltype(leaf), const maths::Constant<Value>&>)
        if (index_of(leaf) != 0 && journal->holds(Id{index_of(leaf), stamp_of(leaf)})) journal->add_reading(line, leaf);
    };
    maths::for_each_terminal(expression, watch_leaf);
  }

  friend bool is_wholly_zero(const Taped& x) { return !x.is_active() && maths::is_zero(x.value_); }
  EBB_DETAIL_INLINE friend auto index_of(const Taped& x) { return x.id_.index; }
  EBB_DETAIL_INLINE friend Stamp stamp_of(const Taped& x) { return x.id_.stamp; }

 protected:
  using Holder = std::conditional_t<Options::reuses_indices, CountedId<Options>, Id>;

  template <class E>
  EBB_DETAIL_INLINE static Holder record(const E& expression, int expiring) {
    Journal* journal = Journal::ready_for(expression);
    if (!journal) return {};
    [[maybe_unused]] const typename Conventions<Options>::Turn turn;
    const Id id = Journal::Trailer::write(*journal, expression, expiring);
    if constexpr (Options::reuses_indices) {
      if (id.index != 0) journal->indices.retain(id.index);
      return {id, Counted{}};
    } else {
      return id;
    }
  }

  Value value_{};
  Holder id_;

 private:
  friend Inside;
};

}  // namespace detail

/// A number whose arithmetic is recorded on the calling thread's BasicTape<Options>.
template <class Options>
class BasicReal : public detail::Taped<BasicReal<Options>, Options> {
 public:
  using detail::Taped<BasicReal, Options>::Taped;
  constexpr BasicReal() = default;

  // An inherited constructor would lose the attribute that inlines it.
  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE BasicReal(const detail::maths::Node<BasicReal, Op, Positions, Operands...>& expression)
      : detail::Taped<BasicReal, Options>(expression) {}
  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE BasicReal(detail::maths::Node<BasicReal, Op, Positions, Operands...>&& expression)
      : detail::Taped<BasicReal, Options>(std::move(expression)) {}
};

}  // namespace ebb

EBB_DETAIL_TRAITS(class Options, ebb::BasicReal<Options>)  // NOLINT(bugprone-std-namespace-modification)

/// Expressions need these traits too, because Eigen's own functions may deduce their scalar type from one.
template <class Number, class Op, class Positions, class... Operands>
struct Eigen::NumTraits<ebb::detail::maths::Node<Number, Op, Positions, Operands...>> : NumTraits<Number> {};
