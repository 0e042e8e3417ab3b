#include "library.hpp"

__device__ double energy(const double* ends, Spring spring) {
  double powers[4] = {1};
  for (int k = 1; k < 4; ++k) powers[(k + spring.power) % 3 + 1] = powers[k - 1] + sin(ends[1] - ends[0]);
  return spring.stiffness * powers[spring.power % 4];
}

__device__ void relax(double& position, double force) {
  for (int step = 0; step < 20; ++step) position = cos(position * force);
}
