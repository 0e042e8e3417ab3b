// Eigen's fixed sizes and geometry.
#include <Eigen/Dense>

#include "../support/check.hpp"

template <class T>
double fixed_sizes(const double* x, int n) {
  Eigen::Matrix<T, 4, 4> a;
  for (int i = 0; i < 16; ++i) a(i) = x[i % n] + (i % 5 == 0 ? 4 : 0);
  const Eigen::Matrix<T, 3, 3> b = a.template topLeftCorner<3, 3>().inverse();
  a.transposeInPlace();
  return (a.inverse() * a.col(1).asDiagonal() * a.transpose()).sum() + a.determinant() / 100 + (b * b).trace();
}

template <class T>
double rotations(const double* x, int) {
  using Vector = Eigen::Matrix<T, 3, 1>;
  const Vector u(x[0], x[1], x[2]);
  const Vector v(x[3], -x[4], x[5]);
  const Eigen::Quaternion<T> p(Eigen::AngleAxis<T>(x[6], u.normalized()));
  const Eigen::Quaternion<T> q = Eigen::Quaternion<T>(x[7], x[8], x[9], x[10]).normalized();
  const Eigen::Transform<T, 3, Eigen::Affine> move =
      Eigen::Translation<T, 3>(v) * p.slerp(x[11], q) * Eigen::Scaling(T(x[0]));
  const Eigen::Matrix<T, 4, 1> w = u.homogeneous().eval().cross3(v.homogeneous().eval());
  return ((p * q.conjugate()) * u).dot(u.cross(v) + v) + (move.inverse() * u).sum() +
         q.toRotationMatrix().eulerAngles(2, 1, 0).sum() + Eigen::AngleAxis<T>(p * q).angle() + w.sum();
}

int main() {
  CHECK_MODES(fixed_sizes<double>);
  CHECK_MODES_IN_FLOAT(fixed_sizes<float>);
  CHECK_MODES(rotations<double>);
  CHECK_MODES_IN_FLOAT(rotations<float>);
  return check::failures;
}
