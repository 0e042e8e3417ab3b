// FFTW's complex and real transforms, with plans that are made inside the derivative and outside it.
// flags: -O1 -lfftw3 -lfftw3f
#include <fftw3.h>

#include "table.hpp"

namespace {

using table::generic, table::has, table::zero;

constexpr table::Row rows[] = {{"complex", 2, generic | zero},
                               {"real to complex", 2, generic},
                               {"complex to real", 2, generic},
                               {"real to real", 5, generic},
                               {"a strided batch", 1, generic}};

fftw_complex* pairs(double* numbers) { return reinterpret_cast<fftw_complex*>(numbers); }

double planned_inside(const double* x) {
  table::Arrays all(x);
  auto& [a, b, c, alpha, beta] = all;
  const int size = has(0) ? 4 : 3;
  const int lines = has(1) ? 2 : 1;
  const auto kind = static_cast<fftw_r2r_kind>(table::options / 2 % 11);
  fftw_plan plan = nullptr;
  // clang-format off
  switch (table::row) {
    case 0: plan = fftw_plan_dft_2d(2, 3, pairs(a), pairs(has(0) ? a : b), has(1) ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE); break;
    case 1: plan = fftw_plan_dft_r2c_2d(lines, size, a, pairs(b), FFTW_ESTIMATE); break;
    case 2: plan = fftw_plan_dft_c2r_2d(lines, size, pairs(a), b, FFTW_ESTIMATE | FFTW_UNALIGNED); break;
    case 3: plan = fftw_plan_r2r_2d(size, 3, a, b, kind, FFTW_REDFT10, FFTW_ESTIMATE); break;
    default: plan = fftw_plan_many_dft_r2c(1, &size, 2, a, nullptr, 3, 1, pairs(b), nullptr, 1, 4, FFTW_ESTIMATE);
  }
  // clang-format on
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  // The transform to real numbers destroys its input.
  for (double& entry : a) entry = table::row == 2 ? 0 : entry;
  return all.total();
}

constexpr int length = 6;
double samples[length];
double spectrum[length];
fftw_plan shared_plan = nullptr;

double on_globals(const double* x) {
  std::copy_n(x, length, samples);
  fftw_execute(shared_plan);
  return spectrum[0] * spectrum[4];
}

double on_argument(const double* x) {
  double* found = fftw_alloc_real(length);
  fftw_plan plan = fftw_plan_r2r_1d(length, const_cast<double*>(x), found, FFTW_DHT, FFTW_ESTIMATE);
  fftw_execute(plan);
  const double result = found[1] * found[2];
  fftw_destroy_plan(plan);
  fftw_free(found);
  return result;
}

double on_new_arrays(const double* x) {
  std::vector<double> state(x, x + length);
  std::vector<double> next(length);
  for (int step = 0; step < 3; ++step) {
    fftw_execute_r2r(shared_plan, state.data(), next.data());
    for (int i = 0; i < length; ++i) state[i] = std::sin(next[i] / length);
  }
  return state[1];
}

float in_float(float x) {
  float data[] = {x, 1, x * x, 0};
  fftwf_plan plan = fftwf_plan_r2r_1d(4, data, data, FFTW_R2HC, FFTW_ESTIMATE);
  fftwf_execute(plan);
  fftwf_destroy_plan(plan);
  return data[0];
}

}  // namespace

int main() {
  CHECK_TABLE(planned_inside, rows);
  shared_plan = fftw_plan_r2r_1d(length, samples, spectrum, FFTW_R2HC, FFTW_ESTIMATE | FFTW_UNALIGNED);
  CHECK_ALL(on_globals, {1, 2, 3, 4, 5, 7}, {0, 0, 0, 0, 0, 0});
  CHECK_SLOPES(on_argument, {1, 2, 3, 4, 5, 7});
  CHECK_ALL(on_new_arrays, {1, 2, 3, 4, 5, 7});
  check::near(ebb::differentiate(in_float)(3), 7, "the slope of the mean in float");
  fftw_destroy_plan(shared_plan);
  return check::failures;
}
