// The conventions at kinks hold under -ffast-math, where the compiler assumes that no number is NaN or infinite.
#include <array>
#include <cstring>
#include <ebb/tape.hpp>

#include "../support/expect.hpp"

namespace {

template <class T, bool StoresPrimals>
struct Options : ebb::TapeOptions {
  using Value = T;
  static constexpr bool stores_primals = StoresPrimals;
};

volatile double origin = 0;

/// It compares bits, since a comparison of numbers may take NaN for anything.
void expect_zero(double number, const char* what) {
  const volatile double stored = number;
  const double found = stored;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &found, sizeof bits);
  check::that(bits << 1 == 0, what);
}

template <class Chosen, class F>
void flat_on_tape(const F& f, const char* what) {
  ebb::BasicTape<Chosen> tape;
  ebb::BasicReal<Chosen> x = +origin;
  ebb::BasicReal<Chosen> y = +origin;
  tape.input(x);
  tape.input(y);
  ebb::BasicReal<Chosen> result = f(x, y);
  tape.output(result);
  tape.adjoint(result) = 1;
  tape.reverse();
  expect_zero(static_cast<double>(tape.adjoint(x)), what);
  tape.tangent(x) = 1;
  tape.forward();
  expect_zero(static_cast<double>(tape.tangent(result)), what);
}

template <class F>
void flat_at_origin(const F& f, const char* what) {
  flat_on_tape<Options<double, false>>(f, what);
  flat_on_tape<Options<double, true>>(f, what);
  flat_on_tape<Options<float, false>>(f, what);
  flat_on_tape<Options<long double, false>>(f, what);
  expect_zero(f(ebb::Dual<double>(+origin, 1), ebb::Dual<double>(+origin)).tangent(), what);
}

}  // namespace

int main() {
  flat_at_origin([](auto x, auto y) { return sqrt((x * x) + (y * y)); }, "a norm");
  flat_at_origin([](auto x, auto y) { return y * sqrt(x); }, "zero times an infinite slope");
  flat_at_origin([](auto x, auto y) { return x * y * sqrt(x) / (1 + y); }, "a longer product");
  flat_at_origin([](auto x, auto y) { return pow((x * x) + (y * y), 0.25); }, "a power of a norm");
  flat_at_origin([](auto x, auto y) { return hypot(x, y); }, "hypot");
  flat_at_origin([](auto x, auto y) { return atan2(x, y); }, "atan2");
  flat_at_origin([](auto x, auto y) { return fabs(x) + y; }, "fabs");
  flat_at_origin([](auto x, auto y) { return pow(y, x + 2); }, "a power of zero");
  flat_at_origin([](auto x, auto) { return pow(x, +origin); }, "the power zero");
  return check::failures;
}
