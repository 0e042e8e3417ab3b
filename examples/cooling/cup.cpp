#include "cup.h"

#include <vector>

#include "integrate.h"

namespace {

constexpr double room = 20;
constexpr double minutes_apart = 2;
const std::vector<double> readings = {71.857, 58.417, 48.460, 41.084};

double cooling(double temperature, const void* rate) {
  return *static_cast<const double*>(rate) * (room - temperature);
}

}  // namespace

double misfit(double rate) {
  double temperature = 90;
  double sum = 0;
  for (const double reading : readings) {
    temperature = integrate(cooling, &rate, temperature, minutes_apart);
    sum += (temperature - reading) * (temperature - reading);
  }
  return sum;
}
