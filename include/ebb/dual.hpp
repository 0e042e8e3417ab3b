// Forward mode by operator overloading, which needs no plugin. <ebb/tape.hpp> includes this header.
#pragma once

#include <ebb/detail/tape/libraries.hpp>

namespace ebb {

/// A value with its derivatives in `Width` directions. T may itself be a Dual or a BasicReal.
template <class T, int Width = 1>
class Dual : public detail::maths::Variable<Dual<T, Width>> {
 public:
  using Value = T;
  using Tangent = detail::maths::Lanes<T, Width>;

  Dual() = default;

  template <class Constant, std::enable_if_t<detail::maths::is_constant<Constant>, int> = 0>
  constexpr Dual(Constant value) : value_(static_cast<detail::ScalarOf<T>>(value)) {}

  constexpr Dual(T value, Tangent tangent = {}) : value_(std::move(value)), tangent_(std::move(tangent)) {}

  [[nodiscard]] constexpr const T& value() const { return value_; }
  [[nodiscard]] constexpr const Tangent& tangent() const { return tangent_; }
  constexpr Tangent& tangent() { return tangent_; }

  // The remaining members are for the operators and functions in ebb::detail::maths, and not for users.

  static constexpr bool replays = false;

  [[nodiscard]] constexpr const T& unwatched() const { return value_; }

  template <class Op, class... Operands>
  EBB_DETAIL_INLINE static Dual apply(const Operands&... operands) {
    return chain<Op, Operands...>(std::make_integer_sequence<int, sizeof...(Operands)>{}, Dual(operands)...);
  }

  friend bool is_wholly_zero(const Dual& x) {
    return detail::maths::is_zero(x.value_) && detail::maths::is_zero(x.tangent_);
  }

 private:
  // y = f(a, b)   =>   dy = df/da da + df/db db
  template <class Op, class... Operands, int... K, class... Duals>
  EBB_DETAIL_INLINE static Dual chain(std::integer_sequence<int, K...>, const Duals&... operands) {
    Dual result(Op::value(operands.value_...));
    (result.add<Op, K, Operands>(operands.tangent_, operands.value_..., result.value_), ...);
    return result;
  }

  template <class Op, int K, class Operand, class... Values>
  EBB_DETAIL_INLINE void add([[maybe_unused]] const Tangent& tangent, [[maybe_unused]] const Values&... values) {
    namespace maths = detail::maths;
    if constexpr (!maths::is_constant<Operand> &&
                  !std::is_same_v<decltype(maths::partial<Op, K>(values...)), maths::Flat>) {
      const auto partial = maths::partial<Op, K>(values...);
      for (int index = 0; index < Width; ++index)
        maths::lane(tangent_, index) += maths::scale(maths::lane(tangent, index), partial);
    }
  }

  T value_{};
  Tangent tangent_{};
};

}  // namespace ebb

#define EBB_DETAIL_PARAMETERS class T, int Width
#define EBB_DETAIL_NUMBER ebb::Dual<T, Width>
EBB_DETAIL_TRAITS(EBB_DETAIL_PARAMETERS, EBB_DETAIL_NUMBER)  // NOLINT(bugprone-std-namespace-modification)
#undef EBB_DETAIL_PARAMETERS
#undef EBB_DETAIL_NUMBER
