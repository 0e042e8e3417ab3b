// Stand-ins for Odeint's adaptive steppers. They choose each step by the error of the state, which says nothing about
// its derivatives. If a part of the state is at rest, the steps grow although that part's derivatives are changing.
#pragma once

#include <algorithm>
#include <cmath>
#include <ebb/detail/stand_ins/adaptor.hpp>
#include <limits>

namespace ebb::detail {

/// A system of equations whose parameters have no derivatives, and are displaced by `amount`.
template <class System>
struct DisplacedSystem {
  template <class State, class Rate, class Time>
  void operator()(const State& x, Rate& rate, Time t) const {
    call_displaced(amount, system, x, rate, t);
  }

  System& system;
  double amount;
};

template <class System>
inline constexpr bool is_displaced = false;
template <class System>
inline constexpr bool is_displaced<DisplacedSystem<System>> = true;

/// Odeint's state is one number, or a container of them.
template <class State>
auto size_of_state(const State& x) -> decltype(static_cast<std::size_t>(x.size())) {
  return x.size();
}
template <class T, IfReal<T> = 0>
std::size_t size_of_state(const T& /*x*/) {
  return 1;
}

template <class State>
auto entry_of_state(State& x, std::size_t i) -> decltype(x[i]) {
  return x[i];
}
template <class T, IfReal<T> = 0>
T& entry_of_state(T& x, std::size_t /*i*/) {
  return x;
}

namespace stand_ins {

/// The library's step supplies the new state. Its derivatives come from the same method, in as many shorter steps as
/// they need.
struct OdeintStep {
  static constexpr const char* names = "boost::numeric::odeint::controlled_runge_kutta::try_step";

  template <class Original, class Controlled, class System, class State, class T,
            std::enable_if_t<!is_displaced<System> && std::is_same_v<State, typename Controlled::state_type> &&
                                 std::is_same_v<decltype(entry_of_state(std::declval<State&>(), 0)), T&> &&
                                 std::is_invocable_v<System&, const State&, State&, T>,
                             int> = 0,
            IfReal<T> = 0, class = decltype(size_of_state(std::declval<State>()))>
  static typename Original::Result call(Original /*original*/, Controlled& controlled, System system, State& x, T& t,
                                        T& dt) {
    using Stepper = typename Controlled::stepper_type;
    State next = displaced(x, T{0});
    T end = constant(t);
    T next_step = constant(dt);
    const auto result = controlled.try_step(DisplacedSystem<System>{system, 0}, next, end, next_step);
    if (static_cast<int>(result) == 0) {
      follow<Stepper>(system, x, t, dt);
      for (std::size_t i = 0; i < size_of_state(x); ++i)
        entry_of_state(x, i) = like(entry_of_state(next, i), entry_of_state(x, i));
      t = like(end, t + dt);
    }
    dt = next_step;
    return result;
  }

 private:
  /// Returns a copy with no derivatives, in which each entry has moved by about `amount` of itself.
  template <class State, class T>
  static State displaced(const State& x, T amount) {
    State moved{};
    if constexpr (has<Resize, State>) moved.resize(x.size());
    for (std::size_t i = 0; i < size_of_state(x); ++i) {
      const T entry = constant(entry_of_state(x, i));
      entry_of_state(moved, i) = entry + (amount * (entry == 0 ? 1 : entry) * (1 + (std::sin(T(i + 1)) / 2)));
    }
    return moved;
  }

  template <class State>
  using Resize = decltype(std::declval<State&>().resize(0));

  /// Takes the step from the state as it is, and with the state and the parameters displaced. The two error estimates
  /// differ by that of a derivative. It must be as small, beside the derivative, as the state's own is.
  template <class Stepper, class System, class State, class T>
  static bool is_short_enough(System& system, const State& x, T t, T step) {
    constexpr T epsilon = std::numeric_limits<T>::epsilon();
    const T amount = std::pow(epsilon, T{0.25});
    const State starts[] = {displaced(x, T{0}), displaced(x, amount)};
    State ends[] = {starts[0], starts[1]};
    State errors[] = {starts[0], starts[0]};
    for (const int run : {0, 1})
      Stepper().do_step(DisplacedSystem<System>{system, run * double{amount}}, ends[run], t, step, errors[run]);
    const auto size = [](const State& a, std::size_t i) { return std::fabs(entry_of_state(a, i)); };
    const auto gap = [](const State* a, std::size_t i) {
      return std::fabs(entry_of_state(a[1], i) - entry_of_state(a[0], i));
    };
    T accuracy = T{1e-9};
    for (std::size_t i = 0; i < size_of_state(x); ++i)
      if (size(errors[0], i) > 0)
        accuracy = std::max(accuracy, 100 * size(errors[0], i) / (size(starts[0], i) + size(ends[0], i)));
    accuracy = std::min(accuracy, T{1e-4});
    for (std::size_t i = 0; i < size_of_state(x); ++i)
      if (!(gap(errors, i) <= (accuracy * (gap(starts, i) + gap(ends, i))) + (100 * epsilon * size(ends[0], i))))
        return false;
    return true;
  }

  template <class Stepper, class System, class State, class T>
  static void follow(System& system, State& x, T t, T dt) {
    // The steps are fractions of dt, whose denominator is a power of two.
    constexpr int whole = 1 << 20;
    constexpr int most_steps = 100000;
    Stepper stepper;
    int count = 0;
    for (int done = 0, part = whole; done < whole && count < most_steps; ++count) {
      const T start = t + (dt * (T(done) / whole));
      while (part > 1 && !is_short_enough<Stepper>(system, x, constant(start), constant(dt) * (T(part) / whole)))
        part /= 2;
      stepper.do_step(system, x, start, dt * (T(part) / whole));
      done += part;
      if (done % (2 * part) == 0) part *= 2;
    }
    if (size_of_state(x) > 0)
      checked(&x, count == most_steps, entry_of_state(x, 0),
              "the derivative of this adaptive integration needs far shorter steps than its value; limit the step, as "
              "make_controlled(abs, rel, max_dt, stepper) does, or take fixed steps");
  }
};

/// Reports a state at rest under any other adaptive stepper, such as one with dense output.
struct OdeintAtRest {
  static constexpr const char* names = "boost::numeric::odeint::default_error_checker::error";

  template <class Original, class Checker, class Algebra, class State, class Rate, class Estimate, class Time,
            class T = RealResult<Original>>
  static T call(Original original, const Checker& checker, Algebra& algebra, const State& state, const Rate& rate,
                Estimate& estimate, Time step) {
    const T error = original(checker, algebra, state, rate, estimate, step);
    const bool is_at_rest = constant(error) == 0 && constant<T>(algebra.norm_inf(rate)) == 0;
    return *checked(&error, is_at_rest, error,
                    "this adaptive integration is at rest, so its steps are too long for its derivative; use a "
                    "Runge-Kutta stepper from make_controlled, or take fixed steps");
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail
