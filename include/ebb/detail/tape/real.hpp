// Defines BasicReal, the number type whose arithmetic a tape records.
#pragma once

#include <ebb/detail/tape/journal.hpp>
#include <ebb/detail/tape/libraries.hpp>

namespace ebb {
namespace detail {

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

}  // namespace detail

/// A number whose arithmetic is recorded on the calling thread's BasicTape<Options>.
template <class Options>
class BasicReal : public detail::maths::Variable<BasicReal<Options>> {
  using Journal = detail::Journal<Options>;
  using Id = typename Journal::Id;

 public:
  using Value = typename Options::Value;

  constexpr BasicReal() = default;
  constexpr BasicReal(const Value& value) : value_(value) {}

  template <class Constant, std::enable_if_t<detail::maths::is_constant<Constant>, int> = 0>
  constexpr BasicReal(Constant value) : value_(static_cast<detail::ScalarOf<Value>>(value)) {}

  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE BasicReal(const detail::maths::Node<BasicReal, Op, Positions, Operands...>& expression)
      : value_(expression.unwatched()), id_(record(expression)) {}

  [[nodiscard]] constexpr const Value& value([[maybe_unused]] detail::Line line = detail::Line::here()) const {
    if constexpr (replays)
      if (is_active()) watch(line, *this);
    return value_;
  }

  /// Returns whether the number depends on an input.
  [[nodiscard]] constexpr bool is_active() const { return id_.index != 0; }

  // The remaining members are for ebb::detail, and not for users.

  static constexpr bool replays = Options::stores_primals;

  template <class Op, class... Operands>
  EBB_DETAIL_INLINE static auto apply(Operands... operands) {
    return detail::maths::make_node<BasicReal, Op>(detail::maths::as_operand<Value>(std::move(operands))...);
  }

  template <class Test, class Outcome, class... Reals>
  static void expect(detail::Line line, Outcome outcome, const Reals&... operands) {
    if (Journal* journal = Journal::ready_for(operands...))
      Journal::Trailer::template write_decision<Test>(*journal, line, static_cast<long long>(outcome), operands...);
  }

  [[nodiscard]] constexpr const Value& unwatched() const { return value_; }

  /// Records that the program has read a value. That is never an error, even for a number from another tape.
  template <class E>
  static void watch(detail::Line line, const E& expression) {
    Journal* journal = Journal::current();
    if (!journal || !journal->is_recording()) return;
    const auto watch_leaf = [&](const auto& leaf) {
      if constexpr (std::is_same_v<decltype(leaf), const BasicReal&>)
        if (leaf.is_active() && journal->holds(leaf.id_)) journal->add_reading(line, leaf);
    };
    detail::maths::for_each_terminal(expression, watch_leaf);
  }

  friend bool is_wholly_zero(const BasicReal& x) { return !x.is_active() && detail::maths::is_zero(x.value_); }
  EBB_DETAIL_INLINE friend auto index_of(const BasicReal& x) { return x.id_.index; }
  EBB_DETAIL_INLINE friend detail::Stamp stamp_of(const BasicReal& x) { return x.id_.stamp; }

 private:
  friend detail::Inside;

  template <class E>
  EBB_DETAIL_INLINE static Id record(const E& expression) {
    Journal* journal = Journal::ready_for(expression);
    return journal ? Journal::Trailer::write(*journal, expression) : Id{};
  }

  Value value_{};
  std::conditional_t<Options::reuses_indices, detail::CountedId<Options>, Id> id_;
};

}  // namespace ebb

EBB_DETAIL_TRAITS(class Options, ebb::BasicReal<Options>)  // NOLINT(bugprone-std-namespace-modification)

/// Expressions need these traits too, because Eigen's own functions may deduce their scalar type from one.
template <class Number, class Op, class Positions, class... Operands>
struct Eigen::NumTraits<ebb::detail::maths::Node<Number, Op, Positions, Operands...>> : NumTraits<Number> {};
