// The rules for CBLAS, with every transposition, order and increment.
#include <ebb/cblas.hpp>
#include <vector>

#include "../support/check.hpp"

using Vector = std::vector<double>;

double level_one(const double* x, int n) {
  Vector y(n);
  cblas_dcopy(n, x, -1, y.data(), 1);
  cblas_daxpy(n / 2, x[0], x, 2, y.data() + 1, -1);
  cblas_dscal(n / 3, x[1], y.data(), 3);
  cblas_dscal(n, x[2], y.data(), -1);
  // NOLINTNEXTLINE(misc-redundant-expression): an active zero
  const double origin[2] = {x[0] - x[0], 0};
  return (cblas_ddot(n / 2, x, 1, y.data(), -2) * cblas_dnrm2(n / 2, y.data(), 2)) + cblas_ddot(n, x, 1, x, 1) +
         cblas_dnrm2(2, origin, 1) + std::sqrt(cblas_ddot(2, origin, 1, origin, -1));
}

double in_float(const double* x, int n) {
  std::vector<float> a(x, x + n);
  std::vector<float> y(4, 1);
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 2, 3, 0.5F, a.data(), 3, a.data() + 6, 3, a[0], y.data(), 2);
  float z[3];
  cblas_sgemv(CblasColMajor, CblasNoTrans, 3, 4, 1, a.data(), 3, y.data(), 1, 0, z, 1);
  cblas_saxpy(3, a[1], z, 1, y.data(), 1);
  cblas_sscal(3, a[2], z, 1);
  cblas_scopy(2, y.data(), 2, z, 1);
  return cblas_sdot(3, z, 1, a.data(), 1) + cblas_snrm2(4, y.data(), 1);
}

double workspace[9];

double in_workspace(const double* x, int) {
  cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, 3, 3, 4, 1, x, 4, x, 4, 0, workspace, 3);
  cblas_dgemv(CblasColMajor, CblasNoTrans, 3, 2, x[0], workspace, 3, x, 1, 1, workspace + 6, 1);
  return cblas_dnrm2(9, workspace, 1);
}

Vector ramp(int n) {
  Vector values(n);
  for (int i = 0; i < n; ++i) values[i] = std::sin(n + (i * 1.3));
  return values;
}

void every_layout() {
  for (const auto order : {CblasRowMajor, CblasColMajor})
    for (const auto first : {CblasNoTrans, CblasTrans}) {
      CHECK_ARGUMENTS(cblas_dger, order, 2, 3, 0.7, ramp(6), -2, ramp(7), 3, ramp(12), 4);
      CHECK_ARGUMENTS(cblas_dgemv, order, first, 2, 3, 0.7, ramp(12), 4, ramp(6), -2, 1.3, ramp(7), 3);
      for (const auto second : {CblasNoTrans, CblasConjTrans}) {
        CHECK_ARGUMENTS(cblas_dgemm, order, first, second, 2, 3, 4, 0.7, ramp(20), 5, ramp(24), 6, 0, ramp(12), 4);
      }
    }
}

double energy(const double* p) {
  double y = 0;
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 1, 1, 1, p, 1, p + 1, 1, 0, &y, 1);
  return y * y;
}

double first_slope(const double* p) {
  double slopes[2] = {};
  ebb::gradient(energy)(p, slopes);
  return slopes[0];
}

int main() {
  double curvatures[2] = {};
  ebb::gradient(first_slope)(Vector{2, 3}.data(), curvatures);
  check::near(curvatures[1], 24, "the mixed derivative of (a x)^2");
  CHECK_MODES(level_one);
  CHECK_MODES_IN_FLOAT(in_float);
  CHECK_MODES(in_workspace);
  every_layout();
  return check::failures;
}
