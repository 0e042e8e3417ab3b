// CoDiPack's number types, for forward mode and for the global tapes.
#pragma once

#include <ebb/detail/codi/complex.hpp>
#include <ebb/detail/codi/kinks.hpp>
#include <ebb/detail/tape/real.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

/// A program specialises this base class to give the expressions of one value type more members.
template <class Real, class Impl>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): it has no state
struct ExpressionMemberOperations {};

/// The base class by which a program's own operators recognise numbers and expressions whose value is a `Real`.
template <class Real, class Impl>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): several classes lie between it and Impl
struct ExpressionInterface : ExpressionMemberOperations<Real, Impl> {
  [[nodiscard]] const Impl& cast() const { return static_cast<const Impl&>(*this); }
};

/// The stand-in for a tape that forward mode has.
template <class RealType, class GradientType>
struct ForwardEvaluation {
  using Real = RealType;
  using Gradient = GradientType;
  using Identifier = GradientType;
  using PassiveReal = ebb::detail::ScalarOf<Real>;
};

/// A number whose arithmetic is recorded on the one global tape of the type `TapeType`.
template <class TapeType>
class ActiveType : public ebb::detail::Taped<ActiveType<TapeType>, typename TapeType::Options>,
                   public ExpressionInterface<typename TapeType::Real, ActiveType<TapeType>> {
  using Base = ebb::detail::Taped<ActiveType, typename TapeType::Options>;
  using Journal = ebb::detail::Journal<typename TapeType::Options>;
  using Line = detail::Line;

 public:
  using Tape = TapeType;
  using Real = typename Base::Value;
  using PassiveReal = ebb::detail::ScalarOf<Real>;
  using Gradient = typename Tape::Gradient;
  using Identifier = int;

  using Base::Base;
  constexpr ActiveType() = default;
  EBB_DETAIL_INLINE ~ActiveType() = default;

  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE ActiveType(const detail::maths::Node<ActiveType, Op, Positions, Operands...>& expression)
      : Base(expression) {}
  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE ActiveType(detail::maths::Node<ActiveType, Op, Positions, Operands...>&& expression)
      : Base(std::move(expression)) {}

  /// A copy that is made while the tape is passive has no derivative. The same holds for a move.
  EBB_DETAIL_INLINE ActiveType(const ActiveType& other) noexcept : Base(other.value_) {
    if (is_recording()) this->id_ = other.id_;
  }

  EBB_DETAIL_INLINE ActiveType& operator=(
      const ActiveType& other) noexcept {  // NOLINT(bugprone-unhandled-self-assignment)
    this->value_ = other.value_;
    this->id_ = is_recording() ? other.id_ : typename Base::Holder();
    return *this;
  }

  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE ActiveType& operator=(
      const detail::maths::Node<ActiveType, Op, Positions, Operands...>& expression) {
    this->id_ = Base::record(expression, 0);
    this->value_ = expression.unwatched();
    return *this;
  }

  template <class Op, class Positions, class... Operands>
  EBB_DETAIL_INLINE ActiveType& operator=(detail::maths::Node<ActiveType, Op, Positions, Operands...>&& expression) {
    this->id_ = Base::record(expression, (detail::maths::Census<Operands>::leaves + ...));
    this->value_ = expression.unwatched();
    return *this;
  }

  template <class Impl>
  ActiveType& operator=(const ExpressionInterface<Real, Impl>& expression) {
    *this = expression.cast();
    return *this;
  }

  /// The tape is never destroyed, since global numbers may refer to it until the program ends.
  static Tape& getTape() {
    static Tape& tape = Tape::make_global();
    return tape;
  }

  using Base::value;
  Real& value(Line line = Line::here()) {
    static_cast<void>(Base::value(line));
    return this->value_;
  }
  [[nodiscard]] const Real& getValue(Line line = Line::here()) const { return Base::value(line); }
  void setValue(const Real& value) { this->value_ = value; }

  Gradient& gradient(Line line = Line::here()) { return getTape().gradient_of(this->id_, line); }
  [[nodiscard]] const Gradient& gradient(Line line = Line::here()) const { return getGradient(line); }
  [[nodiscard]] const Gradient& getGradient(Line line = Line::here()) const {
    return getTape().gradient_of(this->id_, line);
  }
  void setGradient(Gradient given, Line line = Line::here()) { gradient(line) = given; }

  [[nodiscard]] const Identifier& getIdentifier() const { return reinterpret_cast<const Identifier&>(this->id_.index); }
  Identifier& getIdentifier() {
    lender = this;
    return reinterpret_cast<Identifier&>(this->id_.index);
  }

  // The remaining members are for the drop-in, and not for users.

  template <class Op, class... Operands>
  EBB_DETAIL_INLINE static auto apply(Operands&&... operands) {
    return Base::template apply<typename detail::Substitute<Op>::type>(std::forward<Operands>(operands)...);
  }

  /// The number that last lent out its identifier. `storeManual` gets only that reference, but must set the stamp too.
  static inline thread_local ActiveType* lender = nullptr;

 private:
  EBB_DETAIL_INLINE static bool is_recording() {
    const Journal* journal = Journal::current();
    return journal && journal->is_recording();
  }
};

/// A number that carries its tangent.
template <class RealType, class GradientType>
class ActiveType<ForwardEvaluation<RealType, GradientType>>
    : public detail::maths::Variable<ActiveType<ForwardEvaluation<RealType, GradientType>>>,
      public ExpressionInterface<RealType, ActiveType<ForwardEvaluation<RealType, GradientType>>> {
  static_assert(std::is_same_v<GradientTraits::Real<GradientType>, RealType>,
                "Ebb needs a gradient that is the number's value type, or a Direction of that type");

 public:
  using Tape = ForwardEvaluation<RealType, GradientType>;
  using Real = RealType;
  using Value = RealType;
  using PassiveReal = ebb::detail::ScalarOf<Real>;
  using Gradient = GradientType;
  using Identifier = GradientType;

  constexpr ActiveType() = default;
  constexpr ActiveType(const Real& value) : value_(value) {}

  template <class Constant, std::enable_if_t<detail::maths::is_constant<Constant>, int> = 0>
  constexpr ActiveType(Constant value) : value_(static_cast<PassiveReal>(value)) {}

  static Tape& getTape() {
    static Tape tape;
    return tape;
  }

  Real& value() { return value_; }
  [[nodiscard]] const Real& value() const { return value_; }
  [[nodiscard]] const Real& getValue() const { return value_; }
  void setValue(const Real& value) { value_ = value; }

  Gradient& gradient() { return tangent_; }
  [[nodiscard]] const Gradient& gradient() const { return tangent_; }
  [[nodiscard]] const Gradient& getGradient() const { return tangent_; }
  void setGradient(const Gradient& tangent) { tangent_ = tangent; }

  Identifier& getIdentifier() { return tangent_; }
  [[nodiscard]] const Identifier& getIdentifier() const { return tangent_; }

  // The remaining members are for the drop-in, and not for users.

  static constexpr bool replays = false;

  [[nodiscard]] constexpr const Real& unwatched() const { return value_; }

  template <class Op, class... Operands>
  EBB_DETAIL_INLINE static ActiveType apply(const Operands&... operands) {
    return chain<typename detail::Substitute<Op>::type, Operands...>(
        std::make_integer_sequence<int, sizeof...(Operands)>{}, static_cast<const ActiveType&>(operands)...);
  }

  friend bool is_wholly_zero(const ActiveType& x) {
    return detail::maths::is_zero(x.value_) && detail::maths::is_zero(x.tangent_);
  }

 private:
  template <class Op, class... Operands, int... K, class... Numbers>
  EBB_DETAIL_INLINE static ActiveType chain(std::integer_sequence<int, K...>, const Numbers&... operands) {
    ActiveType y(Op::value(operands.value_...));
    (y.push<Op, K, Operands>(operands.tangent_, operands.value_..., y.value_), ...);
    return y;
  }

  template <class Op, int K, class Operand, class... Values>
  EBB_DETAIL_INLINE void push([[maybe_unused]] const Gradient& tangent, [[maybe_unused]] const Values&... values) {
    using Partial = decltype(detail::maths::partial<Op, K>(values...));
    if constexpr (!detail::maths::is_constant<Operand> && !std::is_same_v<Partial, detail::maths::Flat>)
      detail::add_scaled(tangent_, detail::maths::partial<Op, K>(values...), tangent);
  }

  Real value_{};
  Gradient tangent_{};
};

/// Another name for a variable. CoDiPack uses it to shorten statements, which changes no result.
template <class Type>
class ReferenceActiveType : public detail::maths::Operand<Type> {
 public:
  using Value = typename Type::Real;
  using Real = Value;

  ReferenceActiveType(Type& variable) : variable_(variable) {}
  ReferenceActiveType(const ReferenceActiveType&) = default;
  ~ReferenceActiveType() = default;

  ReferenceActiveType& operator=(const Type& other) {
    variable_ = other;
    return *this;
  }
  ReferenceActiveType& operator=(const ReferenceActiveType& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    variable_ = other.variable_;
    return *this;
  }

  operator const Type&() const { return variable_; }
  [[nodiscard]] const Real& getValue() const { return variable_.getValue(); }
  [[nodiscard]] const Real& value() const { return getValue(); }
  [[nodiscard]] const Real& unwatched() const { return variable_.unwatched(); }

 private:
  Type& variable_;
};

namespace detail {

template <class T>
inline constexpr bool is_forward = false;
template <class Real, class Gradient>
inline constexpr bool is_forward<ActiveType<ForwardEvaluation<Real, Gradient>>> = true;

template <class T>
inline constexpr bool is_taped = !std::is_arithmetic_v<T> && !is_forward<T>;

template <class T>
struct ValueOf {
  using type = T;
};
template <class Tape>
struct ValueOf<ActiveType<Tape>> {
  using type = typename Tape::Real;
};

/// Returns what links a number to its derivative: its tangent, or its place on the tape.
template <class Number>
auto& tape_data(Number& x) {
  if constexpr (is_forward<std::remove_const_t<Number>>) {
    return x.gradient();
  } else {
    return ebb::detail::Inside::id(x);
  }
}

}  // namespace detail

/// Keeps both derivatives on a passive tape too. As in CoDiPack, std::swap is the better match where it is visible.
template <class Real, class Tape>
void swap(ExpressionInterface<Real, ActiveType<Tape>>& a, ExpressionInterface<Real, ActiveType<Tape>>& b) noexcept {
  auto& x = static_cast<ActiveType<Tape>&>(a);
  auto& y = static_cast<ActiveType<Tape>&>(b);
  const Real value = x.unwatched();
  x.setValue(y.unwatched());
  y.setValue(value);
  std::swap(detail::tape_data(x), detail::tape_data(y));
}

#define EBB_DETAIL_USING(name) using ebb::detail::maths::name, std::name;
#define EBB_DETAIL_USING_FIRST(name, Partials) EBB_DETAIL_USING(name)
EBB_DETAIL_FUNCTIONS(EBB_DETAIL_USING_FIRST)
EBB_DETAIL_QUESTIONS(EBB_DETAIL_USING)
using std::frexp, std::ldexp, std::max, std::min, std::polar;
#undef EBB_DETAIL_USING
#undef EBB_DETAIL_USING_FIRST

}  // namespace codi

template <class Tape, class Expression>
struct ebb::detail::maths::MoreMembers<codi::ActiveType<Tape>, Expression>
    : Operand<codi::ActiveType<Tape>>, codi::ExpressionInterface<typename Tape::Real, Expression> {
  using Real = typename Tape::Real;

  [[nodiscard]] Real getValue(Line line = Line::here()) const {
    return static_cast<const Expression&>(*this).value(line);
  }
};
// NOLINTEND(readability-identifier-naming)

EBB_DETAIL_TRAITS(class Tape, codi::ActiveType<Tape>)  // NOLINT(bugprone-std-namespace-modification)
