#include <ebb/ebb.hpp>

#include "stated.hpp"

#include "libraries/shipping_a_library_without_its_code_1.inc"

struct Gas : Material {
  double energy(double strain) const override { return strain * pressure(strain); }
};

int main() {
  const Gas gas;
  const Material& material = gas;
  double slope = 0;
  ebb::gradient([&](double strain) { return material.energy(strain); })(2, &slope);
  check::near(slope, 12, "the slope");
  return check::failures;
}
