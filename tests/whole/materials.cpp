#include "materials.hpp"

#include <cmath>
#include <stdexcept>

inline double& offset() {
  static double value = 1;
  return value;
}

namespace {

double scale = 1;
int count = 0;
thread_local double own_rate = 1;

double shape(double x) { return temperature * x * x; }
double quartic(double x) { return x * x * x * x; }

struct Rubber : Material {
  [[nodiscard]] double energy(double strain) const override { return strain * strain * strain; }
};

}  // namespace

double temperature = 3;

Material::~Material() = default;
std::unique_ptr<Material> make_rubber() { return std::make_unique<Rubber>(); }
Law hardening() { return quartic; }

void set_scale(double value) { scale = value; }
void set_offset(double value) { offset() = value; }
void set_rate(double value) { own_rate = value; }
int calls() { return count; }

double scaled(double x) {
  ++count;
  return scale * x;
}

double shifted(double x) { return (x + offset()) * x; }
double rated(double x) { return own_rate * x; }
double both_shapes(double x) { return shape(x) + other_shape(x); }

[[gnu::weak]] double damping(double x) { return 2 * x; }

double checked_log(double x) {
  if (x <= 0) throw std::domain_error("not positive");
  return std::log(x);
}
