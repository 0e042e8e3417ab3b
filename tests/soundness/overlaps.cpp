// Memory that is written in one way and read in another gives a right derivative or an error.
// flags: -O0 -fsanitize=address
// flags: -O2 -fopenmp -fno-strict-aliasing
#include <ebb/ebb.hpp>
#include <vector>

#include "../support/expect.hpp"

namespace {

using Vector = std::vector<double>;

constexpr const char* complaint = "written through another argument";

double squares(const double* in, double* out, int count, long stride) {
  for (int i = 0; i < count; ++i) out[i * stride] = in[i * stride] * in[i * stride];
  return out[(count - 1) * stride];
}

void raw_pointers() {
  const auto gradient = ebb::gradient(squares);
  double a[4] = {2};
  double d[4] = {};
  double other[4] = {};
  gradient(a, a + 1, 2, 1, d, d + 1, nullptr, nullptr);
  check::near(d[0], 32, "adjoints that overlap in the same way");
  check::throws([&] { gradient(a, a + 1, 2, 1, d, other, nullptr, nullptr); }, complaint);
  check::throws([&] { gradient(a, a + 1, 2, 1, d, nullptr, nullptr, nullptr); }, complaint);
  check::throws([&] { gradient(a, a + 1, 2, 1, nullptr, other, nullptr, nullptr); }, complaint);
  check::throws([&] { ebb::jvp(squares)(a, a + 1, 2, 1, d, other, nullptr, nullptr); }, "overlaps.cpp:16");

  for (const auto [offset, stride] : {std::pair(2, 1), std::pair(1, 2)}) {
    double b[4] = {3, 3, 3, 3};
    double db[4] = {};
    double seeds[4] = {};
    gradient(b, b + offset, 2, stride, db, seeds, nullptr, nullptr);
    check::near(db[stride], 6, "neighbouring or interleaved ranges");
  }
}

double gathered(double x, double* out, const double* table, const int* index, int count) {
  out[0] = x * x;
  double sum = 0;
  for (int i = 0; i < count; ++i)
    if (index[i] >= 0) sum += table[index[i]];
  return sum * out[0];
}

void constant_views() {
  const auto gradient = ebb::gradient(gathered, "x");
  double table[3] = {1, 2, 0};
  const int apart[] = {1, -1, 0};
  const int meeting[] = {0, -1, 2};
  double dx = 0;
  gradient(3, table + 2, table, apart, 3, &dx, nullptr, nullptr, nullptr, nullptr);
  gradient(3, table + 2, table, meeting, 0, &dx, nullptr, nullptr, nullptr, nullptr);
  check::near(dx, 18, "only the entries that are read count");
  check::throws([&] { gradient(3, table + 2, table, meeting, 3, &dx, nullptr, nullptr, nullptr, nullptr); }, complaint);
}

double eliminate(std::vector<Vector>& matrix, const Vector& pivot) {
  for (Vector& row : matrix)
    for (std::size_t j = 0; j < row.size(); ++j) row[j] *= pivot[j];
  return matrix.back()[0];
}

void rows() {
  std::vector<Vector> matrix(40, Vector(3, 2.0));
  std::vector<Vector> d_matrix = ebb::zeros_like(matrix);
  Vector d_pivot(3);
  const auto gradient = ebb::gradient(eliminate);
  gradient(matrix, matrix[30], &d_matrix, &d_matrix[30]);
  check::that(d_matrix[30][0] == 8 && d_matrix[39][0] == 4, "a row of the matrix with that row's adjoint");
  gradient(matrix, Vector(3, 1.0), &d_matrix, &d_pivot);
  check::throws([&] { gradient(matrix, matrix[30], &d_matrix, &d_pivot); }, complaint);
}

double field[4];

/// It is recursive, so that it remains a call.
double energy(int count) { return count == 0 ? 0 : std::sin(field[count - 1] + energy(count - 1)); }

double cost(double k, double* work, int count) {
  work[1] = k;
  return energy(count) + work[1];
}

double update(const double* x) {
  const double result = x[0] * x[1];
  field[0] = result;
  return result + field[0];
}

void globals_and_captures() {
  double dk = 0;
  double work[2] = {};
  ebb::gradient(cost)(3, work, 2, &dk, nullptr, nullptr);
  check::near(dk, 1, "a workspace of its own");
  check::throws([&] { ebb::gradient(cost)(3, field, 2, &dk, nullptr, nullptr); }, complaint);

  field[0] = 2;
  double dx[2] = {};
  ebb::gradient(update)(field, dx);
  check::that(dx[0] == 6 && dx[1] == 4, "a global that is written after it was read as an argument");

  Vector state{0};
  Vector d_state{0};
  const auto f = [&](double x, Vector& out) {
    out[0] = x * x;
    return 3 * state[0];
  };
  check::throws([&] { ebb::gradient(f)(2, state, &dk, &d_state); }, complaint);
}

double fill_then_sum(double k, Vector& out, const double* last) {
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
#endif
  for (std::size_t i = 0; i < out.size(); ++i)
    if (i != 1) out[i] = k * k;
  return last[1];
}

void other_threads() {
  Vector out(8);
  Vector d_out(8);
  double dk = 0;
  ebb::gradient(fill_then_sum)(3, out, &out[6], &dk, &d_out, &d_out[6]);
  check::near(dk, 6, "an entry that the last thread writes");
  const auto captured = [&](double k, Vector& written) { return fill_then_sum(k, written, &out[6]); };
  check::throws([&] { ebb::gradient(captured)(3, out, &dk, &d_out); }, complaint);
}

struct Stage {
  const double* in;
  double* out;
};

double two_steps(const Stage& stage) {
  stage.out[0] = stage.in[0] * stage.in[0];
  return stage.in[1];
}

void within_an_argument() {
  double values[2] = {3, 0};
  double adjoints[3] = {};
  Stage adjoint{adjoints, adjoints + 1};
  ebb::gradient(two_steps)({values, values + 1}, &adjoint);
  check::near(adjoints[0], 6, "two members that overlap as their adjoints do");
  adjoint.out = adjoints + 2;
  check::throws([&] { ebb::gradient(two_steps)({values, values + 1}, &adjoint); }, complaint);
}

void halve(double* values, const double* by, int depth) {
  Vector local(2, values[0]);
  if (depth > 0) halve(local.data(), by, depth - 1);
  values[0] = local[0] / *by;
  if (depth > 0) halve(values, by, depth - 1);
}

void reused_addresses() {
  double value = 16;
  const double by = 2;
  double seed = 1;
  ebb::gradient(halve)(&value, &by, 2, &seed, nullptr, nullptr);
  check::near(seed, 1.0 / 128, "temporaries that take each other's place");
}

}  // namespace

int main() {
  raw_pointers();
  constant_views();
  rows();
  globals_and_captures();
  other_threads();
  within_an_argument();
  reused_addresses();
  return check::failures;
}
