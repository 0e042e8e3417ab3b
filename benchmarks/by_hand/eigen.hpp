// Back-propagation in Eigen's own products.
#pragma once

#include "../workloads/eigen.hpp"
#include "common.hpp"

inline double by_hand(const double* x, const Data& data, double* dx) {
  using Eigen::MatrixXd;
  const int n = data.width;
  const auto second = MatrixXd::Map(x + (n * n), n, n);
  const MatrixXd hidden = (MatrixXd::Map(x, n, n) * data.inputs).array().tanh();
  const MatrixXd error = (second * hidden) - data.targets;
  MatrixXd d_hidden = second.transpose() * error;
  d_hidden.array() *= 1 - hidden.array().square();
  MatrixXd::Map(dx + (n * n), n, n).noalias() += 2 * error * hidden.transpose();
  MatrixXd::Map(dx, n, n).noalias() += 2 * d_hidden * data.inputs.transpose();
  return error.squaredNorm();
}
