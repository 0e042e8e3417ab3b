// A gradient in some entries or fields touches no other number of the adjoint.
// flags: -O1
#include <clad/Differentiator/Differentiator.h>

#include <array>
#include <vector>

#include "../support/expect.hpp"

namespace {

using Four = std::array<double, 4>;

double product(const double* p, double factor) { return factor * p[0] * p[1] * p[2] * p[3]; }

double overwriting(double* p) {
  p[0] *= p[1];
  return p[0] * p[2];
}

void in_place(double* p) { p[1] = p[0] * p[0]; }

struct Body {
  double mass;
  float speed[2];
  std::vector<double> loads;

  [[nodiscard]] double energy(double scale) const { return scale * mass * speed[0] * speed[1] * loads[0]; }
};

double energy_of(const Body& body) { return body.energy(1); }

bool is(const Body& body, const Four& numbers) {
  return Four{body.mass, body.speed[0], body.speed[1], body.loads[0]} == numbers;
}

void check_entries() {
  Four p{2, 3, 5, 7};
  Four d{1, 1, 1, 1};
  clad::gradient(product, "p[1]").execute(p.data(), 1, d.data());
  check::that(d == Four{1, 71, 1, 1}, "one entry");
  double d_factor = 0;
  clad::gradient(product, "p[0], p[2:3], factor").execute(p.data(), 1, d.data(), &d_factor);
  check::that(d == Four{106, 71, 43, 31} && d_factor == 210, "an entry, a range and a number");
  clad::gradient(product, "p[1], factor").execute(p.data(), 1, nullptr, &d_factor);
  check::near(d_factor, 420, "beside a null adjoint");

  d = {};
  double error = 0;
  clad::estimate_error(product, "p[3]").execute(p.data(), 1, d.data(), error);
  check::that(d == Four{0, 0, 0, 30} && error > 0, "under an error estimate");

  d = {};
  clad::gradient(overwriting, "p[1]").execute(p.data(), d.data());
  check::that(d == Four{0, 10, 0, 0} && p[0] == 6, "in an array that the function writes");
  d = {0, 1, 0, 0};
  clad::gradient(in_place, "p[0]").execute(p.data(), d.data());
  check::that(d == Four{12, 0, 0, 0}, "an output keeps its seeds");
}

void check_fields() {
  const Body body{2, {3, 5}, {7}};
  Body d{1, {1, 1}, {1}};
  clad::gradient(energy_of, "body.mass").execute(body, &d);
  check::that(is(d, {106, 1, 1, 1}), "one field");
  clad::gradient(energy_of, "body.speed[1], body.loads").execute(body, &d);
  check::that(is(d, {106, 1, 43, 31}), "an entry of a field, and a container");
  clad::gradient(&Body::energy, "speed").execute(body, 1, &d);
  check::that(is(d, {106, 71, 85, 31}), "a field of the object");
}

}  // namespace

int main() {
  check_entries();
  check_fields();
  return check::failures;
}
