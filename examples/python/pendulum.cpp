// A Python module that offers the derivatives of a pendulum's simulation. fit.py uses it from SciPy and from JAX.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <array>
#include <cmath>
#include <ebb/ebb.hpp>
#include <vector>

namespace {

using Parameters = std::array<double, 3>;  // the length, the damping and the first angle

/// Returns the angle after each tenth of a second.
std::vector<double> swing(const Parameters& parameters, std::size_t readings) {
  constexpr double gravity = 9.81;
  constexpr double step = 0.001;
  auto [length, damping, angle] = parameters;
  double speed = 0;
  std::vector<double> angles(readings);
  for (double& reading : angles) {
    for (int i = 0; i < 100; ++i) {
      speed -= step * (gravity / length * std::sin(angle) + damping * speed);
      angle += step * speed;
    }
    reading = angle;
  }
  return angles;
}

double misfit(const Parameters& parameters, const std::vector<double>& observed) {
  const std::vector<double> angles = swing(parameters, observed.size());
  double sum = 0;
  for (std::size_t i = 0; i < angles.size(); ++i) sum += (angles[i] - observed[i]) * (angles[i] - observed[i]);
  return sum;
}

/// One call of `swing`, which Python keeps until it has the seeds. The context adds to `adjoint_`, so the object must
/// not move.
class RecordedSwing {
 public:
  RecordedSwing(const Parameters& parameters, std::size_t readings)
      : call_(ebb::split(swing).primal(parameters, readings, &adjoint_, nullptr)) {}
  RecordedSwing(const RecordedSwing&) = delete;
  RecordedSwing& operator=(const RecordedSwing&) = delete;

  [[nodiscard]] const std::vector<double>& angles() const { return call_.value; }

  /// Returns the product of the seeds with the Jacobian.
  Parameters pull_back(const std::vector<double>& seeds) {
    adjoint_ = {};
    call_.context.propagate(seeds);
    return adjoint_;
  }

 private:
  Parameters adjoint_ = {};
  ebb::ValueAndContext<std::vector<double>> call_;
};

}  // namespace

PYBIND11_MODULE(pendulum, module) {
  namespace py = pybind11;
  py::register_exception<ebb::Error>(module, "Error");
  module.def("swing", swing);
  module.def("misfit_and_gradient", ebb::value_and_grad(misfit));
  py::class_<RecordedSwing>(module, "RecordedSwing")
      .def(py::init<const Parameters&, std::size_t>())
      .def_property_readonly("angles", &RecordedSwing::angles)
      .def("pull_back", &RecordedSwing::pull_back);
}
