// Eigen's iterations that lose a derivative at a diagonal matrix, and its rotations behind the user's own guard.
// flags: -O0
#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>

#include "points.hpp"

namespace {

double schur_entry(const double* x) {
  const Eigen::Matrix2d a{{4, x[0]}, {x[1], 1}};
  return Eigen::RealSchur<Eigen::Matrix2d>(a).matrixT()(0, 0);
}

double polar_entry(const double* x) {
  const Eigen::Matrix2cd a{{4, {x[0], x[1]}}, {x[1], 1}};
  const Eigen::JacobiSVD<Eigen::Matrix2cd> svd(a, Eigen::ComputeFullU | Eigen::ComputeFullV);
  return (svd.matrixU() * svd.matrixV().adjoint())(0, 1).real();
}

double guarded_rotation(const double* x) {
  const Eigen::Map<const Eigen::Vector3d> w(x);
  const double angle = w.norm();
  const Eigen::Quaterniond turn =
      angle < 1e-12 ? Eigen::Quaterniond::Identity() : Eigen::Quaterniond(Eigen::AngleAxisd(angle, w / angle));
  return (turn * Eigen::Vector3d(1, 2, 3))[0];
}

}  // namespace

int main() {
  CHECK_ERROR(schur_entry, "triangular in blocks", {1, 0});
  CHECK_SLOPES(schur_entry, {1, 0.5});
  CHECK_ERROR(polar_entry, "complex singular value", {0, 0});
  CHECK_SLOPES(polar_entry, {0.3, 0.5});
  CHECK_SLOPES(guarded_rotation, {0, 0, 0}, {0.1, 0, 0.2});
  return check::failures;
}
