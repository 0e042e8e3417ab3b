// A pullback runs in the reverse sweep, when the arrays that it reads may have changed.
#include <clad/Differentiator/Differentiator.h>

#include <functional>

double norm(const double* x);

double inputs[1];
double* cursor = inputs;

double wipe(double y) {
  *cursor = 0;
  return y;
}

using Callback = std::function<void()>;

double notify(double y, const Callback& then) {
  then();
  return y;
}

namespace clad::custom_derivatives {
void notify_pullback(double, const Callback&, double seed, double* dy, Callback*) { *dy += seed; }
void norm_pullback(const double* x, double seed, double* dx) { dx[0] += 2 * seed * x[0]; }
void wipe_pullback(double /*y*/, double seed, double* dy) { *dy += seed; }
}  // namespace clad::custom_derivatives

double overwrites(double* x) {
  const double before = norm(x);  // error: it reads the memory behind 'x', which may have changed
  x[0] = 0;
  return before;
}

double reuses(double x, int n) {
  double sum = 0;
  double room[1];
  for (int i = 0; i < n; ++i) {
    room[0] = x * i;
    sum += norm(room);  // error: cannot use the custom pullback of 'norm' here
  }
  return sum;
}

EBB_CONSTANT void refresh_inputs();

double lets_others_write(const double* x) {
  const double before = norm(x);  // error: cannot use the custom pullback of 'norm' here
  refresh_inputs();
  return before;
}

// The argument of these two may be `inputs`.
double writes_global(const double* x) {
  const double before = norm(x);  // error: cannot use the custom pullback of 'norm' here
  inputs[0] = 0;
  return before;
}

double lets_rule_write(const double* x) {
  return wipe(norm(x));  // error: cannot use the custom pullback of 'norm' here
}

double lets_callback_write(const double* x) {
  const double before = norm(x);  // error: cannot use the custom pullback of 'norm' here
  return notify(before, [] { inputs[0] = 0; });
}

double is_given_callback(const double* x, const Callback& then) {
  return notify(norm(x), then);  // error: cannot use the custom pullback of 'norm' here
}

double has_harmless_callback(const double* x) {
  return notify(norm(x), [] {});
}

void rows(const double* x, double* y) {
  y[0] = norm(x);  // error: cannot use the custom pullback of 'norm' here
}

void request() {
  clad::gradient(overwrites);
  clad::gradient(reuses);
  clad::gradient(writes_global);
  clad::gradient(lets_rule_write);
  clad::gradient(lets_others_write);
  clad::gradient(lets_callback_write);
  clad::gradient(is_given_callback, "x");
  clad::gradient(has_harmless_callback);
  clad::jacobian(rows);
}
// also: write an EBB_RULE that keeps what it needs
