#pragma once

#include <ebb/differentiable.hpp>

struct Spring {
  double stiffness;
  int power;
};

EBB_DIFFERENTIABLE __device__ double energy(const double* ends, Spring spring);
EBB_DIFFERENTIABLE __device__ void relax(double& position, double force);
