// Each real routine of BLAS, with every order, transposition, triangle and sign of increment.
// flags: -O1 -lblas
#include <ebb/cblas.hpp>

#include "table.hpp"

// NOLINTBEGIN(readability-identifier-naming): Fortran's names
extern "C" {
double ddot_(const int*, const double*, const int*, const double*, const int*);
int idamax_(const int*, const double*, const int*);
void dgemv_(char*, int*, int*, double*, double*, int*, double*, int*, double*, double*, int*);
void dtrsm_(const char*, const char*, const char*, const char*, const int*, const int*, const double*, const double*,
            const int*, double*, const int*, std::size_t, std::size_t, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace {

using table::any, table::generic, table::has, table::leading, table::regular;

CBLAS_ORDER order() { return has(0) ? CblasRowMajor : CblasColMajor; }
CBLAS_UPLO part() { return has(1) ? CblasUpper : CblasLower; }
CBLAS_TRANSPOSE operation(unsigned option = 2) { return has(option) ? CblasTrans : CblasNoTrans; }
CBLAS_DIAG diagonal() { return has(3) ? CblasUnit : CblasNonUnit; }
CBLAS_SIDE side(unsigned option) { return has(option) ? CblasRight : CblasLeft; }
int step(unsigned option) { return has(option) ? -2 : 3; }

// clang-format off
constexpr table::Row first_rows[] = {
    {"dot", 1, any}, {"nrm2", 0, regular}, {"asum", 0, generic}, {"axpy", 1, any}, {"scal", 1, any}, {"copy", 1, any},
    {"swap", 1, any}, {"rot", 1, any}, {"rotg", 1, generic}, {"iamax", 0, generic}, {"Fortran's", 0, generic}};
constexpr table::Row second_rows[] = {
    {"gemv", 3, any}, {"gbmv", 3, any}, {"symv", 3, any}, {"sbmv", 2, any}, {"spmv", 2, any}, {"ger", 2, any},
    {"syr", 2, any}, {"spr", 2, any}, {"syr2", 2, any}, {"spr2", 2, any}, {"trmv", 4, any}, {"tbmv", 4, any},
    {"tpmv", 4, any}, {"trsv", 4, regular}, {"tbsv", 4, table::uniform}, {"tpsv", 4, table::uniform},
    {"Fortran's gemv", 1, any}};
constexpr table::Row third_rows[] = {
    {"gemm", 3, any}, {"symm", 3, any}, {"syrk", 3, any}, {"syr2k", 3, any}, {"trmm", 5, any}, {"trsm", 5, regular},
    {"Fortran's trsm", 1, regular}};

double first_level(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  const int n = 4;
  const int two = 2;
  switch (table::row) {
    case 0: alpha = cblas_ddot(n, a, step(0), b, 1); break;
    case 1: alpha = cblas_dnrm2(n, a, 2); break;
    case 2: alpha = cblas_dasum(n, b, 2); break;
    case 3: cblas_daxpy(n, alpha, a, step(0), c, -1); break;
    case 4: cblas_dscal(n, alpha, c, step(0)); break;
    case 5: cblas_dcopy(n, a, step(0), c, 2); break;
    case 6: cblas_dswap(n, a, step(0), c, 2); break;
    case 7: cblas_drot(n, a, step(0), c, 2, alpha, beta); break;
    case 8: cblas_drotg(has(0) ? a : b, has(0) ? b : a, &alpha, c); break;
    case 9: alpha *= b[cblas_idamax(n, b, 1)]; break;
    default: alpha = ddot_(&n, a, &two, b, &two) * b[idamax_(&n, b, &two)];
  }
  return all.total();
}

double second_level(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  int rows = 2;
  int columns = 3;
  int stride = leading;
  char transposes = has(0) ? 't' : 'n';
  switch (table::row) {
    case 0: cblas_dgemv(order(), operation(), 2, 3, alpha, a, leading, b, step(1), beta, c, 2); break;
    case 1: cblas_dgbmv(order(), operation(), 4, 3, 2, 1, alpha, a, leading, b, 1, beta, c, step(1)); break;
    case 2: cblas_dsymv(order(), part(), 3, alpha, a, leading, b, step(2), beta, c, 1); break;
    case 3: cblas_dsbmv(order(), part(), 4, 1, alpha, a, leading, b, 1, beta, c, -1); break;
    case 4: cblas_dspmv(order(), part(), 4, alpha, a, b, 1, beta, c, 2); break;
    case 5: cblas_dger(order(), 2, 3, alpha, a, step(1), b, 1, c, leading); break;
    case 6: cblas_dsyr(order(), part(), 3, alpha, b, -1, c, leading); break;
    case 7: cblas_dspr(order(), part(), 3, alpha, b, 2, c); break;
    case 8: cblas_dsyr2(order(), part(), 3, alpha, a, 2, b, -1, c, leading); break;
    case 9: cblas_dspr2(order(), part(), 3, alpha, a, 2, b, -1, c); break;
    case 10: cblas_dtrmv(order(), part(), operation(), diagonal(), 3, a, leading, c, -2); break;
    case 11: cblas_dtbmv(order(), part(), operation(), diagonal(), 4, 2, a, leading, c, 1); break;
    case 12: cblas_dtpmv(order(), part(), operation(), diagonal(), 4, a, c, 1); break;
    case 13: cblas_dtrsv(order(), part(), operation(), diagonal(), 3, a, leading, b, -2); break;
    case 14: cblas_dtbsv(order(), part(), operation(), diagonal(), 4, 1, a, leading, b, 1); break;
    case 15: cblas_dtpsv(order(), part(), operation(), diagonal(), 3, a, b, 1); break;
    default: dgemv_(&transposes, &rows, &columns, &alpha, a, &stride, b, &rows, &beta, c, &columns);
  }
  return all.total();
}

double third_level(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  const int rows = 3;
  const int columns = 2;
  switch (table::row) {
    case 0: cblas_dgemm(order(), operation(1), operation(2), 2, 3, 4, alpha, a, leading, b, leading, beta, c, leading); break;
    case 1: cblas_dsymm(order(), side(2), part(), 2, 3, alpha, a, leading, b, leading, beta, c, leading); break;
    case 2: cblas_dsyrk(order(), part(), operation(), 3, 2, alpha, b, leading, beta, c, leading); break;
    case 3: cblas_dsyr2k(order(), part(), operation(), 3, 2, alpha, a, leading, b, leading, beta, c, leading); break;
    case 4: cblas_dtrmm(order(), side(4), part(), operation(), diagonal(), 3, 2, alpha, a, leading, c, leading); break;
    case 5: cblas_dtrsm(order(), side(4), part(), operation(), diagonal(), 3, 2, alpha, a, leading, b, leading); break;
    default: dtrsm_(has(0) ? "Right" : "left", "U", "C", "N", &rows, &columns, &alpha, a, &leading, b, &leading, 1, 1, 1, 1);
  }
  return all.total();
}
// clang-format on

}  // namespace

int main() {
  CHECK_TABLE(first_level, first_rows);
  CHECK_TABLE(second_level, second_rows);
  CHECK_TABLE(third_level, third_rows);
  return check::failures;
}
