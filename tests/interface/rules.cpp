// Custom rules. Most give a derivative that the body would not, to show that they are used.
#include <array>
#include <memory>
#include <vector>

#include "../support/check.hpp"

double stepped(double x, int n) { return std::floor(x) * n; }

struct SteppedRule {
  static ebb::ValueAndTangent<double> jvp(double x, long n, const double* dx, const long*) {
    return {stepped(x, n), dx ? *dx * n : 0};
  }
  static auto primal(double x, std::size_t n, double* dx, std::size_t*) {
    return std::pair(stepped(x, n), [=](double seed) {
      if (dx) *dx += seed * n;
    });
  }
};
EBB_RULE(stepped, SteppedRule);

double uses_stepped(double x) {
  double sum = 0;
  for (int i = 1; i <= 3; ++i) sum += stepped(x * x, i);
  return sum + stepped(2.5, 1);
}

namespace maths {
template <class T>
T rounded(T x) {
  return std::round(x);
}

template <class T>
struct Meter {
  T gain;
  [[nodiscard]] T read(T x) const { return std::round(gain * x); }
  T operator()(T x) const { return std::round(x); }
};
}  // namespace maths

struct StraightThrough {
  template <class T>
  static ebb::ValueAndTangent<T> jvp(T x, const T* dx) {
    return {maths::rounded(x), *dx};
  }
  template <class T>
  static auto primal(T x, T* dx) {
    return std::pair(maths::rounded(x), [dx](T seed) { *dx += seed; });
  }
};
EBB_RULE(maths::rounded, StraightThrough);

struct MeterRule {
  template <class T>
  static auto primal(const maths::Meter<T>& meter, T x, maths::Meter<T>* d_meter, T* dx) {
    return std::pair(meter.read(x), [=](T seed) {
      if (d_meter) d_meter->gain += seed * x;
      if (dx) *dx += seed * meter.gain;
    });
  }
};
EBB_RULE(maths::Meter::read, MeterRule);
EBB_RULE(maths::Meter::operator(), MeterRule);

void scalars() {
  double dx = 0;
  check::near(ebb::gradient(uses_stepped)(1.5, &dx), 14, "the value");
  check::near(dx, 18, "the reverse rule");
  check::near(ebb::differentiate(uses_stepped)(1.5), 18, "the forward rule");
  auto [value, context] = ebb::split(stepped).primal(1.5, 4, &(dx = 0), nullptr);
  context.propagate(1);
  context.propagate(2);
  check::near(dx, 12, "a rule of the requested function, propagated twice");

  const auto both = [](double x) { return maths::rounded(x) * maths::rounded(static_cast<float>(3 * x)); };
  ebb::gradient(both)(2.1, &(dx = 0));
  check::near(dx, 12, "one template covers two instances");
  check::near(ebb::differentiate(both)(2.1), 12, "in forward mode too");

  const auto metered = [](const maths::Meter<double>& meter, double x) { return meter.read(x) + meter(x); };
  maths::Meter<double> d_meter{0};
  ebb::gradient(metered)({3}, 2, &d_meter, &(dx = 0));
  check::near(d_meter.gain, 4, "the object of a member's rule");
  check::near(dx, 6, "its argument");
  const double one = 1;
  check::near(ebb::jvp(metered)({3}, 2, nullptr, &one).tangent, 0, "without a forward rule, the body is used");

  double (*volatile chosen)(double, int) = stepped;
  ebb::gradient(chosen)(1.5, 7, &(dx = 0), nullptr);
  check::near(dx, 7, "a rule that is reached through a pointer");
}

std::vector<double> squares(const std::vector<double>& x) {
  std::vector<double> y;
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): the growth is under test
  for (const double value : x) y.push_back(ebb::constant(value * value));
  return y;
}

int live_closures = 0;

struct SquaresRule {
  static auto jvp(const std::vector<double>& x, const std::vector<double>* dx) {
    std::vector<double> dy(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) dy[i] = 2 * x[i] * (*dx)[i];
    return std::pair(squares(x), dy);
  }
  static auto primal(const std::vector<double>& x, std::vector<double>* dx) {
    const std::shared_ptr<int> counted(&++live_closures, [](int* count) { --*count; });
    return std::pair(squares(x), [x, dx, counted](const std::vector<double>& seed) {
      for (std::size_t i = 0; i < x.size(); ++i) (*dx)[i] += 2 * x[i] * seed[i];
    });
  }
};
EBB_RULE(squares, SquaresRule);

void append_product(std::vector<double>& x) { x.push_back(ebb::constant(x[0] * x[1])); }

struct AppendRule {
  static void jvp(std::vector<double>& x, std::vector<double>* dx) {
    dx->push_back(((*dx)[0] * x[1]) + (x[0] * (*dx)[1]));
    append_product(x);
  }
  static auto primal(std::vector<double>& x, std::vector<double>* dx) {
    append_product(x);
    return [a = x[0], b = x[1], dx] {
      (*dx)[0] += dx->back() * b;
      (*dx)[1] += dx->back() * a;
      dx->pop_back();
    };
  }
};
EBB_RULE(append_product, AppendRule);

double containers(const double* x, int n) {
  std::vector<double> values = squares(std::vector<double>(x, x + n));
  for (int i = 0; i < 3; ++i) {
    append_product(values);
    values[0] += values.back();
  }
  double sum = 0;
  for (const double value : squares(values)) sum += value * x[1];
  return sum;
}

void twice(double* x, int n) {
  for (int i = 0; i < n; ++i) x[i] = ebb::constant(2 * x[i]);
}
void thrice(double* x) { *x *= 3; }

struct TwiceRule {
  static std::array<int, 2> extents(double*, int n) { return {n, 0}; }
  static void jvp(double* x, int n, double* dx, const int*) {
    twice(x, n);
    twice(dx, n);
  }
  static auto primal(double* x, int n, double* dx, int*) {
    twice(x, n);
    return [=] { twice(dx, n); };
  }
};
EBB_RULE(twice, TwiceRule);

struct ThriceRule {
  static void jvp(double* x, double* dx) {
    thrice(x);
    thrice(dx);
  }
};
EBB_RULE(thrice, ThriceRule);

double workspace[check::size];

double arrays(const double* x, int n) {
  double local[] = {x[0], x[1] * x[2]};
  twice(local, 2);
  thrice(local);
  for (int i = 0; i < n; ++i) workspace[i] = x[i] * local[i % 2];
  twice(workspace, n);
  return workspace[3] * workspace[8];
}

double lacks_extents(double x) {
  workspace[0] = x;
  thrice(workspace);
  return workspace[0];
}

int main() {
  scalars();
  CHECK_MODES(containers);
  check::that(live_closures == 0, "closures are destroyed with their context");
  CHECK_MODES(arrays);
  check::throws([] { ebb::differentiate(lacks_extents)(1); }, "give the rule a function 'extents'");
  return check::failures;
}
