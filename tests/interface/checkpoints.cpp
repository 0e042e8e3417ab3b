// Under a small ebb::memory_limit, a loop has the same gradient, and the same effects as one plain call.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <random>
#include <sstream>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;
using Gradient = double (*)(const double*, int, double*, int*);

constexpr std::size_t unlimited = std::size_t{1} << 32;
constexpr std::size_t small = 100'000;
constexpr int cells = 96;

Vector spread(const double* x) {
  Vector u(cells);
  for (int i = 0; i < cells; ++i) u[i] = x[i % check::size] / (1 + (i % 5));
  return u;
}

void diffuse(const double* now, double* next) {
  for (int i = 1; i + 1 < cells; ++i)
    next[i] = now[i] + (0.01 * (1 + (now[i] * now[i])) * (now[i - 1] - (2 * now[i]) + now[i + 1]));
}

double norm(const Vector& u) {
  double sum = 0;
  for (const double value : u) sum += value * value;
  return std::sqrt(sum);
}

double swapped_buffers(const double* x, int steps) {
  Vector now = spread(x);
  Vector next = now;
  for (int step = 0; step < steps; ++step) {
    diffuse(now.data(), next.data());
    now.swap(next);
  }
  return norm(now);
}

double scalars(const double* x, int steps) {
  double angle = x[0];
  double speed = x[1];
  for (int step = 0; step < 100 * steps; ++step) {
    speed -= 1e-4 * x[2] * std::sin(angle);
    angle += 1e-4 * speed;
  }
  return angle * speed;
}

double until_done(const double* x, int steps) {
  Vector now = spread(x);
  Vector next = now;
  for (double time = 0;; time += 1 + (now[7] * now[7] / 100)) {
    diffuse(now.data(), next.data());
    if (next[3] > 100) return next[3];
    if (time > steps) return norm(next) * time;
    now = next;
  }
}

Vector advanced(const Vector& now) {
  Vector next = now;
  diffuse(now.data(), next.data());
  return next;
}

double new_state_each_step(const double* x, int steps) {
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step) u = advanced(advanced(u));
  return norm(u);
}

double new_state_until_done(const double* x, int steps) {
  auto u = std::make_unique<Vector>(spread(x));
  Vector rare = *u;
  for (int step = 0; step * (1 + (rare[5] * rare[5] / 100)) < steps; ++step) {
    u = std::make_unique<Vector>(advanced(*u));
    (*u)[9] += rare[8] / 1000;
    if (step % 37 == 0) rare = advanced(*u);
  }
  return norm(*u) + rare[2];
}

double growing_history(const double* x, int steps) {
  Vector now = spread(x);
  Vector history;
  for (int step = 0; step < steps; ++step) {
    now = advanced(now);
    history.push_back(now[4]);
    now[20] += history[step / 2] / 1000;
  }
  return norm(history) + now[21];
}

// NOLINTBEGIN(bugprone-random-generator-seed, misc-predictable-rand): the draws must repeat.
std::mt19937 engine;
std::ostringstream journal;
int calls = 0;

double with_effects(const double* x, int steps) {
  Vector now = spread(x);
  Vector next = now;
  std::normal_distribution<double> noise(0, 1e-3);
  for (int step = 0; step < steps; ++step) {
    diffuse(now.data(), next.data());
    next[1 + (std::rand() % 50)] *= 1 + noise(engine);
    // NOLINTNEXTLINE(performance-avoid-endl): the flush is under test
    if (++calls % 100 == 0) journal << "step " + std::to_string(step) << ' ' << next[3] << std::endl;
    now.swap(next);
  }
  return norm(now);
}

/// All that the effects leave behind. It starts them again.
std::string take_effects() {
  journal << calls << ' ' << engine() << ' ' << std::rand();
  calls = 0;
  engine.seed(1);
  std::srand(1);
  return std::exchange(journal, {}).str();
}
// NOLINTEND(bugprone-random-generator-seed, misc-predictable-rand)

double overwritten_later(const double* x, int steps) {
  Vector rates = spread(x);
  double u[cells] = {};
  for (int step = 0; step < steps; ++step)
    for (int i = 0; i < cells; ++i) u[i] += 1e-3 * std::cos(u[(i * 7) % cells] + rates[i]) * rates[i];
  for (int i = 0; i < cells; ++i) rates[i] *= u[i];
  u[3] = rates[5];
  return norm(rates) * u[x[0] > 100 ? 4 : 3];
}

double two_loops(const double* x, int steps) {
  const Vector source = spread(x);
  Vector u = source;
  for (int step = 0; step < steps; ++step) u = advanced(u);
  for (int step = 0; step < steps; ++step) {
    u = advanced(u);
    u[10] += source[11] * u[12] / 1000;
  }
  return norm(u);
}

double sum_of_runs(const double* x, int steps) {
  double sum = 0;
  for (int run = 1; run < steps / 300; ++run) sum += swapped_buffers(x, steps / run);
  return sum;
}

void sweep_halves(double* u, int count, double rate) {
  double ends[] = {u[0], u[count - 1]};
  if (count > 3) sweep_halves(u, count / 2, ends[count % 2] * rate / 10);
  if (count > 3) sweep_halves(u + (count / 2), count - (count / 2), rate);
  u[count / 2] += 1e-3 * rate * ends[0] * ends[1];
}

double recursive_step(const double* x, int steps) {
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step) sweep_halves(u.data(), cells / 4, x[3]);
  return norm(u);
}

double costlier_steps(const double* x, int steps) {
  double u = x[0];
  for (int step = 0; step < steps; ++step)
    for (int inner = 0; inner < 20 + (step / 2); ++inner) u += 1e-5 * std::sin(u * x[1]);
  return u;
}

/// The reverse sweep undoes the writes to `u`, and reads it again.
double dense_steps(const double* x, int steps) {
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step)
    for (int i = 0; i < cells; ++i) {
      double pull = 0;
      for (int j = 0; j < i / 8; ++j) pull += u[j] * u[i - j];
      u[i] -= 1e-4 * pull;
    }
  u[0] *= u[1];
  return norm(u);
}

struct Force {
  virtual ~Force() = default;
  [[nodiscard]] virtual double at(double u) const = 0;
};

struct Spring : Force {
  explicit Spring(double stiffness) : stiffness(stiffness) {}
  [[nodiscard]] double at(double u) const override { return -stiffness * std::tanh(u); }
  double stiffness;
};

double through_interfaces(const double* x, int steps) {
  const std::unique_ptr<Force> force = std::make_unique<Spring>(x[0]);
  const std::function<double(double)> slope = [&](double u) { return force->at(u) * x[1]; };
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step)
    for (double& value : u) value += 1e-3 * slope(value);
  return norm(u);
}

/// The loop only reads the table of pointers, and later code rewrites it.
double pointers_changed_later(const double* x, int steps) {
  Vector a = spread(x);
  Vector b = advanced(a);
  std::vector<double*> table(steps / 300, a.data());
  table[1] = b.data();
  for (int step = 0; step < steps; ++step) diffuse(table[step % 3], table[(step + 1) % 2]);
  std::rotate(table.begin(), table.begin() + 1, table.end());
  return (table[0][5] * table[1][6]) + norm(b);
}

void compare(const char* name, Gradient gradient, double (*plain)(const double*, int), std::size_t limit = small) {
  constexpr int steps = 1000;
  std::array<double, check::size> expected{};
  std::array<double, check::size> got{};
  take_effects();
  const double value = plain(check::point.data(), steps);
  const std::string effects = take_effects();
  ebb::memory_limit(unlimited);
  gradient(check::point.data(), steps, expected.data(), nullptr);
  const std::size_t whole_tape = ebb::release_memory();
  take_effects();
  ebb::memory_limit(limit);
  check::near(gradient(check::point.data(), steps, got.data(), nullptr), value, name);
  check::that(take_effects() == effects, name);
  check::that(whole_tape > 4 * limit, name);
  ebb::release_memory();
  for (int i = 0; i < check::size; ++i) check::near(got[i], expected[i], name, 1e-10);
}

#define COMPARE(f, ...) compare(#f, ebb::gradient(f), f, __VA_ARGS__)

void in_place(double* u, int steps) {
  double next[cells];
  for (int step = 0; step < steps; ++step) {
    if (steps - step == 7 && u[0] > 100) throw std::range_error("too hot");
    diffuse(u, next);
    std::copy(next + 1, next + cells - 1, u + 1);
  }
}

void arguments_end_as_in_a_plain_call() {
  Vector plain = spread(check::point.data());
  Vector u = plain;
  Vector again = plain;
  Vector expected(cells, 1);
  Vector got(cells, 1);
  in_place(plain.data(), 1000);
  ebb::memory_limit(unlimited);
  ebb::gradient(in_place)(again.data(), 1000, expected.data(), nullptr);
  ebb::memory_limit(small);
  ebb::gradient(in_place)(u.data(), 1000, got.data(), nullptr);
  check::that(u == plain, "the final state");
  for (int i = 0; i < cells; ++i) check::near(got[i], expected[i], "the adjoint of the first state");
}

/// The arrays grow as C programs grow theirs, and once more after the loop.
double reallocates(const double* x, int steps) {
  int count = 1;
  auto* values = static_cast<double*>(std::calloc(count, sizeof(double)));
  auto* places = static_cast<int*>(std::calloc(count, sizeof(int)));
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step) {
    if (step % 7 == 0) {
      ++count;
      // NOLINTBEGIN(bugprone-suspicious-realloc-usage): a failure would end the test
      values = static_cast<double*>(std::realloc(values, count * sizeof(double)));
      places = static_cast<int*>(std::realloc(places, count * sizeof(int)));
      values[count - 1] = u[step % cells];
      places[count - 1] = step % cells;
    }
    u = advanced(u);
    u[places[count / 2]] += 0.01 * std::sin(values[count / 2]);
  }
  values = static_cast<double*>(std::realloc(values, (count + 100) * sizeof(double)));
  // NOLINTEND(bugprone-suspicious-realloc-usage)
  const double result = norm(u) * values[count - 1];
  std::free(values);
  std::free(places);
  return result;
}

struct Layer {
  Vector u;
  Layer* below;
};

void destroy(Layer* layer) {
  if (!layer) return;
  destroy(layer->below);
  delete layer;
}

/// A recursive function cannot be inlined.
double freed_by_a_callee(const double* x, int steps) {
  auto* top = new Layer{spread(x), new Layer{spread(x), nullptr}};
  for (int step = 0; step < steps; ++step) {
    diffuse(top->u.data(), top->below->u.data());
    diffuse(top->below->u.data(), top->u.data());
  }
  const double result = norm(top->u);
  destroy(top);
  const Vector reuser(4 * cells, -1);
  return result + reuser[5];
}

struct Setting {
  int place;
  int count;
  std::array<int, 3> unused;
};

struct Lists {
  Setting read;
  int* places;
};

/// The C library writes into the struct, which also points to a list that the loop replaces.
double lends_a_struct(const double* x, int steps) {
  Vector u = spread(x);
  Lists lists{{}, new int[1]{}};
  std::vector<Setting> history(2);
  for (int step = 0; step < steps; ++step) {
    // NOLINTNEXTLINE(cert-err34-c, bugprone-unchecked-string-to-number-conversion)
    std::sscanf(step % 3 == 0 ? "5 2" : "11 3", "%d %d", &lists.read.place, &lists.read.count);
    history[step % 2] = lists.read;
    if (step % 5 == 0) {
      delete[] lists.places;
      lists.places = new int[2]{step % cells, lists.read.count};
    }
    u = advanced(u);
    u[lists.places[0]] += 0.01 * std::sin(u[history[0].place + lists.places[1] + history[1].count]);
  }
  delete[] lists.places;
  return norm(u);
}

double soft(double x) { return std::tanh(x); }

struct SoftRule {
  static auto primal(double x, double* dx) {
    const double y = soft(x);
    return std::pair(y, [=](double seed) {
      if (dx) *dx += seed * (1 - (y * y));
    });
  }
};
EBB_RULE(soft, SoftRule);

void damp(double* u, const Vector& factors, int n) {
  for (int i = 0; i < n; ++i) u[i] *= factors[i];
}

struct DampRule {
  static std::array<int, 3> extents(double* /*u*/, const Vector& /*factors*/, int n) { return {n, 0, 0}; }

  static auto primal(double* u, const Vector& factors, int n, double* du, Vector* d_factors, int* /*dn*/) {
    auto closure = [=, old = Vector(u, u + n)] {
      for (int i = 0; i < n; ++i) {
        if (d_factors) (*d_factors)[i] += du[i] * old[i];
        du[i] *= factors[i];
      }
    };
    damp(u, factors, n);
    return closure;
  }
};
EBB_RULE(damp, DampRule);

double calls_rules(const double* x, int steps) {
  Vector now = spread(x);
  Vector next = now;
  const Vector factors(cells, 1 - (1e-3 * x[3]));
  for (int step = 0; step < steps; ++step) {
    diffuse(now.data(), next.data());
    next[step % cells] += 0.01 * soft(now[5]);
    damp(next.data() + 2, factors, 1 + (step % 5));
    now.swap(next);
  }
  return soft(norm(now) / 10);
}

double drifts(double x) { return x; }

struct DriftRule {
  static auto primal(double x, double* dx) {
    static int calls = 0;
    const double factor = 1 + (1e-9 * ++calls);
    return std::pair(x * factor, [=](double seed) { *dx += seed * factor; });
  }
};
EBB_RULE(drifts, DriftRule);

double calls_a_rule_with_a_state(const double* x, int steps) {
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step) u = advanced(u), u[1] = drifts(u[2]);
  return norm(u);
}

double throws_late(const double* x, int steps) {
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step) u = advanced(u), u[1] += u.at(step / 10) / 1000;
  return norm(u);
}

void exceptions_pass_through() {
  std::array<double, check::size> dx{};
  bool is_caught = false;
  try {
    ebb::gradient(throws_late)(check::point.data(), 1000, dx.data(), nullptr);
  } catch (const std::out_of_range&) {
    is_caught = true;
  }
  check::that(is_caught, "an exception from a checkpointed loop");
}

double catches(const double* x, int steps) {
  Vector u = spread(x);
  for (int step = 0; step < steps; ++step) try {
      u[1] *= std::cos(u.at(step % 100));
    } catch (const std::out_of_range&) {
      u[1] += 1;
    }
  return u[1];
}

double clock_time = 0;
double global_state[cells];

EBB_CONSTANT void tick() { clock_time += 1e-3; }

/// A replay would skip the call, and so read the wrong time.
double reads_hidden_clock(const double* x, int steps) {
  clock_time = 0;
  std::fill_n(global_state, cells, x[0]);
  for (int step = 0; step < steps; ++step) {
    tick();
    for (double& value : global_state) value += 1e-3 * std::sin(value * clock_time);
  }
  return global_state[3];
}

/// The bytes that the error asks for.
std::size_t needed_by(Gradient gradient, std::size_t limit, const char* words) {
  std::array<double, check::size> dx{};
  ebb::memory_limit(limit);
  try {
    gradient(check::point.data(), 1000, dx.data(), nullptr);
  } catch (const ebb::Error& error) {
    const std::string text = error.what();
    check::that(text.find(words) != std::string::npos && text.find("ebb::memory_limit") != std::string::npos,
                error.what());
    check::that(dx == decltype(dx){}, "the adjoints are left alone");
    return std::stoul(text.substr(text.find("needs about") + sizeof "needs about"));
  }
  check::that(false, words);
  return unlimited;
}

void budgets_that_cannot_be_met() {
  for (const std::size_t limit : {0, 1000, 5000})
    COMPARE(swapped_buffers, needed_by(ebb::gradient(swapped_buffers), limit, "the loop at checkpoints.cpp:41 needs"));
  needed_by(ebb::gradient(reads_hidden_clock), small, "shared with code that Ebb cannot see");
  const std::size_t enough = needed_by(ebb::gradient(catches), 1000, "has an exception that is caught");
  std::array<double, check::size> dx{};
  ebb::memory_limit(enough);
  check::near(ebb::gradient(catches)(check::point.data(), 1000, dx.data(), nullptr), catches(check::point.data(), 1000),
              "with what the error asked for");
  ebb::memory_limit(small);
  check::throws([&] { ebb::split(swapped_buffers).primal(check::point.data(), 1000, dx.data(), nullptr); },
                "it is not under ebb::gradient");
}

}  // namespace

int main() {
  check::that(ebb::memory_limit(unlimited) > small && ebb::memory_limit() == unlimited, "setting the limit");
  for (const std::size_t limit : {30'000, 60'000, 150'000}) COMPARE(swapped_buffers, limit);
  COMPARE(scalars, small);
  COMPARE(until_done, small);
  COMPARE(new_state_each_step, small);
  COMPARE(new_state_until_done, small);
  COMPARE(growing_history, 3 * small);
  COMPARE(with_effects, small);
  COMPARE(overwritten_later, small);
  COMPARE(two_loops, small);
  COMPARE(sum_of_runs, small);
  COMPARE(recursive_step, small);
  COMPARE(costlier_steps, small);
  COMPARE(dense_steps, small);
  COMPARE(pointers_changed_later, small);
  COMPARE(through_interfaces, small);
  COMPARE(reallocates, small);
  COMPARE(freed_by_a_callee, small);
  COMPARE(lends_a_struct, small);
  COMPARE(calls_rules, small);
  check::throws([] { COMPARE(calls_a_rule_with_a_state, small); }, "a rule with a state");
  arguments_end_as_in_a_plain_call();
  exceptions_pass_through();
  budgets_that_cannot_be_met();
  return check::failures;
}
