// Eigen skips work at the zero in the load, so this file needs stand-ins although it does not include Ebb.
#include <Eigen/Cholesky>

// A header that is parsed late must not see these.
#define T 300          // NOLINT(readability-identifier-naming)
#define Original void  // NOLINT(readability-identifier-naming)

double deflection(double load) {
  Eigen::MatrixXd stiffness(2, 2);
  stiffness << 2, 1, 1, 2;
  Eigen::VectorXd loads(2);
  loads << load, 1;
  return stiffness.llt().solve(loads)[1];
}
