// What a recording must notice when it is rewound or replayed.
#include <malloc.h>

#include <ebb/tape.hpp>
#include <string>

#include "../support/expect.hpp"

namespace {

struct Reusing : ebb::TapeOptions {
  static constexpr bool reuses_indices = true;
};

struct Replaying : ebb::TapeOptions {
  static constexpr bool stores_primals = true;
};

struct Both : Replaying {
  static constexpr bool reuses_indices = true;
};

std::size_t heap_bytes() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

template <class Options>
void rewinds_in_constant_memory() {
  ebb::BasicTape<Options> tape;
  ebb::BasicReal<Options> x = 4;
  tape.input(x);
  const auto outer = tape.position();
  ebb::BasicReal<Options> stale;
  const auto paths = [&](int count) {
    for (int path = 0; path < count; ++path) {
      const ebb::BasicReal<Options> square = x * x;
      const auto inner = tape.position();
      stale = square * x;
      tape.reset(inner);
      ebb::BasicReal<Options> y = square * 3;
      tape.output(y);
      tape.adjoint(y) = 1;
      tape.reverse(tape.position(), outer);
      tape.reset(outer);
    }
  };
  paths(100);
  const std::size_t before = heap_bytes();
  paths(99'900);
  check::that(heap_bytes() <= before + 4096, "rewinding takes no memory");
  check::near(tape.adjoint(x), 24 * 100'000, "the summed slope");
  check::throws([&] { stale = stale * x; }, "was reset");
}

/// `use` computes the output from the input.
template <class Options, class Use>
void expect_stale(const Use& use, const std::string& words) {
  ebb::BasicTape<Options> tape;
  ebb::BasicReal<Options> x = 2;
  ebb::BasicReal<Options> other = 1;
  tape.input(x);
  tape.input(other);
  ebb::BasicReal<Options> y = use(x) * other;
  tape.output(y);
  tape.set_value(other, 2);
  tape.replay();
  check::near(tape.value(y), 2 * y.value(), "a replay in which the value that was taken stays the same");
  tape.set_value(x, -3);
  check::throws([&] { tape.replay(); }, words.c_str());
}

template <class Options>
void notices_values_taken() {
  using Real = ebb::BasicReal<Options>;
  const auto at = [](int line) { return "replays.cpp:" + std::to_string(line) + ": a number that was taken"; };
  expect_stale<Options>([](const Real& x) { return x * x.value(); }, at(__LINE__));
  expect_stale<Options>([](const Real& x) { return x * (x * x + 1).value(); }, at(__LINE__));
  expect_stale<Options>([](const Real& x) { return x.value() > 0 ? x : Real(0); }, at(__LINE__));
  expect_stale<Options>([](const Real& x) { return x * static_cast<double>(x); }, "or a cast");

  ebb::BasicTape<Options> tape;
  Real x = 2;
  tape.input(x);
  tape.pause();
  const double fixed = x.value();
  tape.resume();
  Real y = fixed * x * x;
  tape.output(y);
  check::near(y.value(), 8, "a value that is taken after the last statement");
  const std::size_t statements = tape.statistics().statements;
  for (int step = 1; step < 4; ++step) {
    tape.set_value(x, step);
    tape.replay();
    check::near(tape.value(y), y.value() / 4 * step * step, "a constant from a pause");
  }
  check::that(tape.statistics().statements == statements, "taking it again records nothing");
}

struct Cube {
  double slope = 0;

  void primal(const double* x, double* y) {
    *y = *x * *x * *x;
    slope = 3 * *x * *x;
  }
  void reverse(const double* dy, double* dx) const { *dx = slope * *dy; }
};

/// The variables are still at the old point when the program goes on with them.
template <class Options>
void records_after_a_replay() {
  using Real = ebb::BasicReal<Options>;
  ebb::BasicTape<Options> tape;
  Real x = 2;
  tape.input(x);
  const Real square = Real(x * 3) * x / 3;
  tape.set_value(x, 5);
  tape.replay();
  const auto slope_of = [&](Real y) {
    tape.output(y);
    tape.clear_adjoints();
    tape.adjoint(y) = 1;
    tape.reverse();
    return tape.adjoint(x);
  };
  Real fourth = Real(square * x) * x;
  tape.output(fourth);
  check::near(tape.value(fourth), 625, "the value of a later statement");
  check::near(slope_of(fourth), 500, "its slope");

  Real sixth;
  tape.external(Cube{}, square, sixth);
  check::near(slope_of(sixth), 6 * 3125, "the slope of a later external function");

  const Real clipped = square < 10 ? square : Real(10);
  check::throws([&] { slope_of(clipped); }, "call replay()");
  check::throws([&] { tape.replay(); }, "comes out differently");
}

}  // namespace

int main() {
  rewinds_in_constant_memory<ebb::TapeOptions>();
  rewinds_in_constant_memory<Reusing>();
  rewinds_in_constant_memory<Both>();
  notices_values_taken<Replaying>();
  notices_values_taken<Both>();
  records_after_a_replay<Replaying>();
  records_after_a_replay<Both>();
  return check::failures;
}
