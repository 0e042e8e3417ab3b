// Ebb's forward mode, along one direction.
#include <ebb/ebb.hpp>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  Measurement measurement(argc, argv);
  const Vector direction = measurement.common_direction();
  double slope = 0;
  measurement.time([] {},
                   [&] {
                     const auto [value, tangent] =
                         ebb::jvp(loss<double>, "x")(measurement.x.data(), measurement.data, direction.data(), nullptr);
                     slope = tangent;
                     return value;
                   });
  return measurement.report(true, slope);
}
