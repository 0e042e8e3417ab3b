// Eigen's decompositions of a fixed size keep their permutations beside their numbers.
// flags: -O0
#include <Eigen/Dense>

#include "../support/check.hpp"

namespace {

template <int Size>
Eigen::Matrix<double, Size, Size> matrix_of(const double* x, int n) {
  Eigen::Matrix<double, Size, Size> matrix;
  for (int i = 0; i < Size; ++i)
    for (int j = 0; j < Size; ++j) matrix(i, j) = std::sin(x[((5 * i) + j) % n] + j) + ((i + 1) % Size == j ? 3 : 0);
  return matrix;
}

double inverse_of_six(const double* x, int n) { return matrix_of<6>(x, n).inverse().sum(); }

double solve_of_three(const double* x, int n) {
  return matrix_of<3>(x, n).partialPivLu().solve(Eigen::Vector3d(x[0], x[1], x[2])).squaredNorm();
}

}  // namespace

int main() {
  check::agrees(
      ebb::check_gradient([](const check::Vector& x) { return inverse_of_six(x.data(), check::size); })(check::point));
  CHECK_MODES(solve_of_three);
  return check::failures;
}
