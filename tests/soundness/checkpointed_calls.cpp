// flags: -O2
// flags: -O0 -fsanitize=address,undefined -fno-sanitize-recover=all
// A time loop is checkpointed across calls whose targets only the run time knows, across maps, and in a large function.
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

constexpr int cells = 96;
constexpr int steps = 1000;
constexpr std::size_t unlimited = std::size_t{1} << 32;
constexpr std::size_t small = 200'000;

double norm(const Vector& u) {
  double sum = 0;
  for (const double value : u) sum += value * value;
  return sum;
}

Vector ramp(double x) {
  Vector u(cells);
  for (int i = 0; i < cells; ++i) u[i] = x / (1 + (i % 5));
  return u;
}

/// `derive` returns the slope of `plain` at a point. It must do so with a small limit, which a whole tape exceeds.
template <class Derive, class Plain>
void compare(const char* name, const Derive& derive, const Plain& plain, int line = __builtin_LINE()) {
  ebb::memory_limit(unlimited);
  ebb::release_memory();
  const double expected = derive(0.5);
  check::that(ebb::release_memory() > 3 * small, name, line);
  check::near(expected, (plain(0.5 + 1e-6) - plain(0.5 - 1e-6)) / 2e-6, name, 1e-6, line);
  ebb::memory_limit(small);
  check::near(derive(0.5), expected, name, 1e-11, line);
}

/// Checks the error under a small limit, and that the limit which it asks for is enough.
template <class Derive>
void needs_whole_tape(const Derive& derive, const char* words, int line = __builtin_LINE()) {
  ebb::memory_limit(unlimited);
  const double expected = derive(0.5);
  ebb::memory_limit(small);
  try {
    derive(0.5);
    check::that(false, words, line);
  } catch (const ebb::Error& error) {
    const std::string text = error.what();
    check::that(text.find(words) != std::string::npos, error.what(), line);
    ebb::memory_limit(std::stoul(text.substr(text.find("needs about") + sizeof "needs about")));
    check::near(derive(0.5), expected, words, 1e-12, line);
  }
}

// Function pointers.

int marked_calls = 0;
double coupling[cells];

EBB_DIFFERENTIABLE void marked_step(double* u, int n) {
  ++marked_calls;
  for (int i = 1; i < n; ++i) u[i] += 1e-3 * std::sin(u[i] + (coupling[i] * u[i - 1]));
}

void unmarked_step(double* u, int n) {
  const Vector old(u, u + n);
  for (int i = 0; i < n; ++i) u[i] += 1e-3 * std::cos(old[i * 7 % n] * old[i]);
}

EBB_CONSTANT void tick() { coupling[3] += 1e-4; }

void step_with_opaque_call(double* u, int n) {
  tick();
  marked_step(u, n);
}

/// The table that the steps read is overwritten after the loop.
double through_pointer(double x, void (*step)(double*, int)) {
  std::fill_n(coupling, cells, 0.25);
  Vector u = ramp(x);
  for (int k = 0; k < steps; ++k) step(u.data(), cells);
  std::fill_n(coupling, cells, 7);
  return norm(u);
}

auto slope_through(void (*step)(double*, int)) {
  return [step](double x) {
    double dx = 0;
    ebb::gradient(through_pointer, "x")(x, step, &dx, nullptr);
    return dx;
  };
}

void function_pointers() {
  for (const auto step : {marked_step, unmarked_step})
    compare("a function pointer", slope_through(step), [step](double x) { return through_pointer(x, step); });
  marked_calls = 0;
  slope_through(marked_step)(0.5);
  check::that(marked_calls == steps && coupling[5] == 7, "memory ends as after one plain call");
  needs_whole_tape(slope_through(step_with_opaque_call), "shared with code that Ebb cannot see");
}

// Virtual calls.

struct Model {
  virtual ~Model() = default;
  [[nodiscard]] virtual Vector slope(const Vector& u) const = 0;
  [[nodiscard]] virtual double cost(Vector& u) const { return norm(u); }
};

struct Pendulums : Model {
  double gravity = 0;

  [[nodiscard]] Vector slope(const Vector& u) const override {
    Vector rates(u.size());
    for (std::size_t i = 0; i < u.size(); ++i) rates[i] = gravity * std::sin(u[i] * u[(i + 1) % u.size()]);
    return rates;
  }
};

const int* workspace = nullptr;

struct Tidying : Pendulums {
  [[nodiscard]] double cost(Vector& u) const override {
    delete[] std::exchange(workspace, nullptr);
    return norm(u);
  }
};

double integrate(double x, const Model& model) {
  Vector u = ramp(x);
  Vector before(cells);
  for (int k = 0; k < steps; ++k) {
    Vector rates = model.slope(u);
    for (int i = 0; i < cells; ++i) u[i] += 1e-3 * ((1.5 * rates[i]) - (0.5 * before[i]));
    before = std::move(rates);
  }
  return model.cost(u);
}

/// The input is both the start and the model's member.
template <class Derived>
double slope_of_model(double x) {
  Derived model;
  Derived d_model;
  model.gravity = x;
  double dx = 0;
  ebb::gradient(integrate)(x, model, &dx, &d_model);
  return dx + d_model.gravity;
}

void virtual_calls() {
  compare("a virtual call", slope_of_model<Pendulums>, [](double x) {
    Pendulums model;
    model.gravity = x;
    return integrate(x, model);
  });
  needs_whole_tape(slope_of_model<Tidying>, "which may free its memory");
}

// Maps.

double walks_a_map(double x) {
  std::map<int, double> u;
  for (int i = 0; i < cells; ++i) u[3 * i] = x / (1 + (i % 5));
  for (int k = 0; k < steps; ++k) {
    double before = 0;
    for (auto& [key, value] : u) before = value += 1e-3 * std::sin(value + before);
  }
  for (auto& [key, value] : u) value *= value;
  return u.at(30);
}

/// `operator[]` inserts nothing unless `Grows` is set.
template <bool Grows>
double looks_up_keys(double x) {
  std::map<int, double> rates{{0, x}, {1, x * x}};
  Vector u = ramp(x);
  for (int k = 0; k < steps; ++k) {
    const double rate = rates[Grows ? k / 100 : k % 2];
    for (double& value : u) value += 1e-3 * std::sin(rate * value);
  }
  rates[77] = u[3];
  return norm(u) * rates[77];
}

// A function that is too large for the usual inlining, and is called twice.

template <int Count>
double long_formula(double value) {
  if constexpr (Count == 0) return 1 + (1e-3 * value * value);
  if constexpr (Count > 0) return long_formula<Count - 1>(value) + (1e-3 / long_formula<Count - 1>(value + Count));
}

void simulate(Vector& u, int count) {
  for (int k = 0; k < count; ++k)
    for (int i = 1; i < cells / 8; ++i) u[i] += 1e-3 * std::sin(u[i - 1]) * long_formula<8>(u[i]);
}

double two_runs(double x) {
  Vector u = ramp(x);
  simulate(u, steps);
  u[2] *= u[1];
  simulate(u, steps);
  return norm(u);
}

// Rules.

double steady(double x) { return x; }

/// Its value is always the same, but the slope that it saves is not.
struct CountingRule {
  static auto primal(double x, double* dx) {
    static int calls = 0;
    const Vector slopes(3, 1 + (1e-9 * ++calls));
    return std::pair(x, [=](double seed) { *dx += seed * slopes[1]; });
  }
};
EBB_RULE(steady, CountingRule);

double halved(double x) { return x / 2; }

struct HoardingRule {
  static auto primal(double x, double* dx) {
    return std::pair(x / 2, [dx, hoard = Vector(1000, 0.5)](double seed) { *dx += seed * hoard.back(); });
  }
};
EBB_RULE(halved, HoardingRule);

double calls_counting_rule(double x) {
  Vector u = ramp(x);
  for (int k = 0; k < steps; ++k) {
    for (double& value : u) value += 1e-3 * std::sin(value);
    u[1] = steady(u[2]);
  }
  return norm(u);
}

double calls_hoarding_rule(double x) {
  for (int k = 0; k < steps; ++k) x += 1e-3 * std::sin(halved(x));
  return x;
}

template <double (*F)(double)>
double slope(double x) {
  double dx = 0;
  ebb::gradient(F)(x, &dx);
  return dx;
}

void rules() {
  ebb::memory_limit(small);
  check::throws([] { slope<calls_counting_rule>(0.5); }, "a rule with a state");
  ebb::memory_limit(unlimited);
  const double expected = slope<calls_hoarding_rule>(0.5);
  double dx = 0;
  check::that(ebb::split(calls_hoarding_rule).primal(0.5, &dx).context.bytes() > steps * 1000 * sizeof(double),
              "what a closure saves is counted");
  ebb::memory_limit(small);
  check::near(slope<calls_hoarding_rule>(0.5), expected, "a rule that saves much");
}

}  // namespace

int main() {
  function_pointers();
  virtual_calls();
  compare("a walk over a map", slope<walks_a_map>, walks_a_map);
  compare("keys that exist", slope<looks_up_keys<false>>, looks_up_keys<false>);
  needs_whole_tape(slope<looks_up_keys<true>>, "std::map");
  compare("a large function", slope<two_runs>, two_runs);
  rules();
  return check::failures;
}
