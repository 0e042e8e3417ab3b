// The device's maths functions. Each thread takes another.
#include "../support/kernels.hpp"

namespace {

template <class T>
__global__ void standard(const T* x, T* y, int /*n*/) {
  const T a = x[threadIdx.x] / 2;
  const T b = x[threadIdx.x + 1];
  int power = 0;
  T whole = 0;
  T sine = 0;
  T cosine = 0;
  sincos(a, &sine, &cosine);
  // clang-format off
  const T all[] = {
      exp(a), exp2(a), exp10(a), expm1(a), log(b), log2(b), log10(b), log1p(a), sqrt(b), cbrt(b), pow(b, a), pow(a, 3), hypot(a, b),
      sin(a), cos(a), tan(a), asin(a), acos(a), atan(a), atan2(a, b), sinh(a), cosh(a), tanh(a), asinh(a), acosh(b + 1), atanh(a),
      erf(a), erfc(a), lgamma(b), tgamma(b + 1), fabs(-a), copysign(a, -b), fmax(a, b + 1), min(a, b + 1), fdim(b + 1, a), fma(a, b, a),
      fmod(a + 7, T(3)), ldexp(a, 2), scalbn(a, 2), frexp(a + 5, &power), modf(a + 2, &whole), floor(a) + b, sine, cosine,
      rsqrt(b), rcbrt(b), sinpi(a), cospi(a), erfinv(a), erfcinv(a + 1), erfcx(a), normcdf(a), normcdfinv(a + T(0.125)),
      isnan(a) || isinf(a) || signbit(a) ? a : b,
  };
  // clang-format on
  y[threadIdx.x] = all[threadIdx.x % (sizeof all / sizeof(T))];
}

__global__ void only_double(const double* x, double* y, int /*n*/) {
  const double a = x[threadIdx.x];
  const double b = x[threadIdx.x + 1];
  double sine = 0;
  double cosine = 0;
  sincospi(a, &sine, &cosine);
  // clang-format off
  const double all[] = {
      j0(a), j1(a), y0(a), y1(a), jn(2, a), rhypot(a, b), norm3d(a, b, a), rnorm3d(a, b, b), norm4d(a, b, a, b), rnorm4d(a, a, a, b),
      __dadd_rn(a, b), __dsub_rn(a, b), __dmul_rn(a, b), __ddiv_rn(a, b), __drcp_rn(a), __dsqrt_rn(a), __fma_rn(a, b, a), sine, cosine,
      __longlong_as_double(__double_as_longlong(a * b)),  __double2int_rz(a / 2) + b,
  };
  // clang-format on
  y[threadIdx.x] = all[threadIdx.x % (sizeof all / sizeof(double))];
}

__global__ void only_float(const float* x, float* y, int /*n*/) {
  const float a = x[threadIdx.x];
  const float b = x[threadIdx.x + 1];
  float sine = 0;
  float cosine = 0;
  __sincosf(a, &sine, &cosine);
  // clang-format off
  const float all[] = {
      __expf(a), __exp10f(a / 2), __logf(a), __log2f(a), __log10f(a), __sinf(a), __cosf(a), __tanf(a / 2), __powf(a, b), __fdividef(a, b),
      __fadd_rn(a, b), __fmul_rn(a, b), __fdiv_rn(a, b), __frcp_rn(a), __fsqrt_rn(a), __frsqrt_rn(a), __fmaf_rn(a, b, a), sine, cosine,
      __saturatef(a / 2), __saturatef(a + 1), __int_as_float(__float_as_int(a)), __double2float_rn(static_cast<double>(a) * b),
  };
  // clang-format on
  y[threadIdx.x] = all[threadIdx.x % (sizeof all / sizeof(float))];
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_KERNEL(standard<double>, {1, 60}, 64);
  CHECK_KERNEL_IN_FLOAT(standard<float>, {1, 60}, 64);
  CHECK_KERNEL(only_double, {1, 24}, 32);
  CHECK_KERNEL_IN_FLOAT(only_float, {1, 24}, 32);
  return check::failures;
}
