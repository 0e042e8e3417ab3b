#include <ebb/ceres.hpp>
#include <ebb/eigen.hpp>
#include <ebb/ipopt.hpp>
#include <ceres/problem.h>

#include "stated.hpp"

#include "optimisers/eigen_1.inc"

void eigen() {
  const Eigen::VectorXd x = Eigen::Vector2d(2, 3);
#include "optimisers/eigen_2.inc"
  check::stated(dense.reshaped(), {4, 0, 0, 6}, "the dense Jacobian");
  check::that(J.nonZeros() == 2 && J.coeff(0, 0) == 4 && J.coeff(1, 1) == 6, "the sparse one is its diagonal");
}

void ceres_block() {
  ceres::Problem problem;
  const std::array<double, 2> observed{1, 1};
  double camera[9] = {2}, point[3] = {3, 4, 2};
#include "optimisers/ceres_1.inc"
  double cost = 0;
  std::vector<double> gradient;
  problem.Evaluate({}, &cost, nullptr, &gradient, nullptr);
  check::near(cost, 6.5, "the cost");
  check::stated(gradient, {9, 0, 0, 0, 0, 0, 0, 0, 0, 2, 3, -9}, "its gradient");
}

// Problem 71 of Hock and Schittkowski, as in tests/optimisers/ipopt.cpp.
double f(const double* x) { return (x[0] * x[3] * (x[0] + x[1] + x[2])) + x[2]; }

void g(const double* x, double* y) {
  y[0] = x[0] * x[1] * x[2] * x[3];
  for (int i = 0; i < 4; ++i) y[1] += x[i] * x[i];
}

void ipopt() {
  const Ipopt::SmartPtr<Ipopt::IpoptApplication> application = new Ipopt::IpoptApplication(false);
  application->Initialize("");
#include "optimisers/ipopt_1.inc"
  check::near(problem->value, 17.0140173, "the optimum", 1e-7);
}

int main() {
  eigen();
  ceres_block();
  ipopt();
  return check::failures;
}
