// LAPACK's factorisations, solves and decompositions, by their C names in both orders, and by their Fortran names.
// flags: -O1 -llapacke -llapack
#include <lapacke.h>

#include "table.hpp"

namespace {

using table::diagonal, table::generic, table::has, table::leading, table::regular, table::zero_load;

int order() { return has(0) ? LAPACK_ROW_MAJOR : LAPACK_COL_MAJOR; }
char part() { return has(1) ? 'U' : 'L'; }
char operation(unsigned option) { return has(option) ? 'T' : 'N'; }

constexpr unsigned distinct = generic | diagonal;

// clang-format off
constexpr table::Row solve_rows[] = {
    {"getrf", 2, generic}, {"getrs", 2, regular}, {"gesv", 1, regular}, {"getri", 1, regular}, {"potrs", 2, regular},
    {"posv", 2, regular}, {"potri", 2, regular}, {"trtrs", 4, regular}, {"trtri", 3, regular}, {"lange", 3, generic},
    {"lansy", 2, generic}, {"gbsv", 1, generic}, {"gbtrs", 1, generic}, {"gtsv", 1, generic}, {"langb", 2, generic},
    {"gecon", 0, regular}, {"pbsv", 2, regular}, {"Fortran's getri", 0, regular}};
constexpr table::Row reflection_rows[] = {
    {"orgqr", 1, generic}, {"ormqr", 3, generic | zero_load}, {"gels", 3, regular}};
constexpr table::Row spectrum_rows[] = {
    {"syev", 3, distinct}, {"Fortran's syevd", 0, distinct}, {"gesvd", 2, distinct}, {"Fortran's gesdd", 1, distinct}};

double solves(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  int pivots[4] = {};
  int status = 0;
  switch (table::row) {
    case 0: status = LAPACKE_dgetrf(order(), has(1) ? 3 : 4, has(1) ? 4 : 3, b, leading, pivots); break;
    case 1:
      LAPACKE_dgetrf(order(), 3, 3, a, leading, pivots);
      status = LAPACKE_dgetrs(order(), operation(1), 3, 2, a, leading, pivots, b, leading);
      break;
    case 2: status = LAPACKE_dgesv(order(), 3, 2, a, leading, pivots, b, leading); break;
    case 3:
      LAPACKE_dgetrf(order(), 3, 3, a, leading, pivots);
      status = LAPACKE_dgetri(order(), 3, a, leading, pivots);
      break;
    case 4:
      LAPACKE_dpotrf(order(), part(), 3, a, leading);
      status = LAPACKE_dpotrs(order(), part(), 3, 2, a, leading, b, leading);
      break;
    case 5: status = LAPACKE_dposv(order(), part(), 3, 1, a, leading, b, leading); break;
    case 6: status = LAPACKE_dpotri(order(), part(), 3, a, leading); break;
    case 7: status = LAPACKE_dtrtrs(order(), part(), operation(2), has(3) ? 'U' : 'N', 3, 2, a, leading, b, leading); break;
    case 8: status = LAPACKE_dtrtri(order(), part(), has(2) ? 'U' : 'N', 3, a, leading); break;
    case 9: alpha = LAPACKE_dlange(order(), "M1IF"[table::options / 2], 3, 2, b, leading); break;
    case 10: alpha = LAPACKE_dlansy(order(), 'O', part(), 3, b, leading); break;
    case 11: status = LAPACKE_dgbsv(order(), 4, 1, 1, 2, c, leading, pivots, b, leading); break;
    case 12:
      LAPACKE_dgbtrf(order(), 4, 4, 1, 1, c, leading, pivots);
      status = LAPACKE_dgbtrs(order(), 'T', 4, 1, 1, 1, c, leading, pivots, b, leading);
      break;
    case 13: status = LAPACKE_dgtsv(order(), 4, 2, c, c + 4, c + 8, b, leading); break;
    case 14: {
      const char kind = "M1IF"[table::options];
      const int one = 1;
      const int two = 2;
      alpha = LAPACK_dlangb(&kind, &leading, &one, &two, b, &leading, std::array<double, leading>().data());
      break;
    }
    case 15: {
      double condition = 0;
      LAPACKE_dgecon(order(), '1', 3, a, leading, 10, &condition);
      alpha *= condition > 1e-3 ? 2 : 3;
      break;
    }
    case 16:
      for (int j = 0; j < 3; ++j) c[has(0) ? (has(1) * leading) + j : (j * leading) + has(1)] += 9;
      status = LAPACKE_dpbsv(order(), part(), 3, 1, 2, c, leading, b, leading);
      break;
    default:
      const int n = 3;
      const int query = -1;
      double size = 0;
      LAPACK_dgetrf(&n, &n, a, &leading, pivots, &status);
      LAPACK_dgetri(&n, a, &leading, pivots, &size, &query, &status);
      const int count = static_cast<int>(size);
      LAPACK_dgetri(&n, a, &leading, pivots, std::vector<double>(count).data(), &count, &status);
  }
  return all.total() + status + pivots[0] + (2 * pivots[1]);
}

double reflections(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  int status = 0;
  if (table::row < 2) LAPACKE_dgeqrf(order(), 4, 3, a, leading, c);
  switch (table::row) {
    case 0: status = LAPACKE_dorgqr(order(), 4, 4, 3, a, leading, c); break;
    case 1: status = LAPACKE_dormqr(order(), has(1) ? 'R' : 'L', operation(2), 4, 4, 3, a, leading, c, b, leading); break;
    default:
      status = LAPACKE_dgels(order(), operation(1), has(2) ? 2 : 3, has(2) ? 3 : 2, 2, a, leading, b, leading);
      // Only the solution has a meaning, and the squares of what lies below it.
      for (double& entry : a) entry = 0;
      for (double& entry : b) entry *= entry;
  }
  return all.total() + status;
}

/// The sign of each vector is the library's choice, so only products of two count.
double spectra(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  const int rows = has(0) ? 2 : 3;
  const int columns = 5 - rows;
  const int size = 200;
  double work[size];
  int integers[size];
  double values[3] = {};
  int status = 0;
  switch (table::row) {
    case 0: status = LAPACKE_dsyev(order(), has(2) ? 'N' : 'V', part(), 3, a, leading, values); break;
    case 1: LAPACK_dsyevd("V", "U", &rows, a, &leading, values, work, &size, integers, &size, &status); break;
    case 2: status = LAPACKE_dgesvd(order(), has(1) ? 'N' : 'S', 'S', 3, 2, a, leading, values, b, leading, c, leading, work); break;
    default: LAPACK_dgesdd("A", &rows, &columns, a, &leading, values, b, &leading, c, &leading, work, &size, integers, &status);
  }
  const bool has_vectors = table::row < 2 && !has(2);
  const int next = table::row == 0 && has(0) ? leading : 1;
  const int down = table::row == 2 && has(0) ? leading : 1;
  return status + values[0] + (values[1] * values[1]) + (3 * values[2]) + (has_vectors ? a[0] * a[next] : 0) +
         (table::row >= 2 ? (b[0] * b[down]) + (c[0] * c[leading + 1 - down]) : 0);
}
// clang-format on

double first_of_r(const double* x) {
  double a[] = {x[0], x[1], x[2], x[3]};
  double tau[2];
  LAPACKE_dgeqrf(LAPACK_COL_MAJOR, 2, 2, a, 2, tau);
  return a[0];
}

double estimate(const double* x) {
  double condition = 0;
  LAPACKE_dtrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', 2, x, 2, &condition);
  return condition;
}

/// Only a singular system goes to the routine that has no derivative.
double with_fallback(const double* x) {
  double a[] = {x[0], x[1], x[2], x[3]};
  double copy[] = {x[0], x[1], x[2], x[3]};
  double b[] = {1, 2};
  double values[2];
  int integers[2];
  if (LAPACKE_dgesv(LAPACK_COL_MAJOR, 2, 1, a, 2, integers, b, 2) != 0)
    LAPACKE_dgelsd(LAPACK_COL_MAJOR, 2, 2, 1, copy, 2, b, 2, values, -1, integers);
  return b[0];
}

/// A failure is the program's to handle, here by a penalty.
double guarded_root(const double* x) {
  double a[] = {x[0], x[1], x[1], x[2]};
  return LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2) == 0 ? a[3] : x[1] * x[1];
}

}  // namespace

int main() {
  CHECK_TABLE(solves, solve_rows);
  CHECK_TABLE(reflections, reflection_rows);
  CHECK_TABLE(spectra, spectrum_rows);
  CHECK_ERROR(first_of_r, "jump in sign", {1, 0, 0, 2});
  CHECK_ERROR(estimate, "condition number", {1, 0, 3, 2});
  CHECK_SLOPES(with_fallback, {1, 0, 0, 2});
  CHECK_ERROR(with_fallback, "no derivative for this routine", {1, 1, 1, 1});
  CHECK_SLOPES(guarded_root, {1, 2, 1}, {2, 1, 2});
  return check::failures;
}
