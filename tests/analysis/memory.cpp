// What the points-to, activity and usefulness analyses find. run.sh explains the comments.
#include <cstdio>
#include <cstring>
#include <ebb/ebb.hpp>

struct Particle {
  int id;
  double mass;
  const double* position;
};

// print: moment points-to
// moment:      argument p, 24 bytes
// moment-NEXT:   at 8 + 24k: declared double
// moment-NEXT:   at 16 + 24k: declared pointer to #[[POSITION:[0-9]+]] at 0
// moment:      load double{{.*}}; 0: double
// moment:      getelementptr{{.*}}; 0: pointer to #[[POSITION]] at 16
double moment(const Particle& p) { return p.mass * p.position[2]; }

// A global is looked up by address, and keeps the derivative of a number even though its type is an integer.
// print: punned activity
// punned:      shadow: looked up by address
// punned-NEXT: external, saved
// punned-NEXT:   at 0: double
long saved;
double punned(double x) {
  std::memcpy(&saved, &x, sizeof x);
  return x * x;
}

// Only the named argument is active, and the function's own array gets a shadow.
// print: weighted activity
// weighted:      shadow: the user's
// weighted-NOT:  argument w
// weighted:      shadow: allocated beside
// weighted-NEXT: stack
double weighted(const double* x, const double* w, int n) {
  double terms[16] = {};
  for (int i = 0; i < n; ++i) terms[i % 16] += w[i] * x[i];
  return terms[n % 16];
}

// A number that is only printed reaches no output.
// print: logged usefulness
// logged: fdiv double {{[^;]*$}}
// logged: fmul double {{.*}}; useful
double logged(double x) {
  std::printf("%g\n", 1 / x);
  return x * x;
}

void request() {
  (void)ebb::gradient(moment);
  (void)ebb::gradient(punned);
  (void)ebb::gradient(weighted, "x");
  (void)ebb::gradient(logged);
}
