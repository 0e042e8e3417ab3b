// The device's maths functions satisfy identities that tie them to the host's.
#include <climits>

#include "../../../support/expect.hpp"
#include "managed.hpp"

constexpr double pi = 3.14159265358979323846;
constexpr int most_cases = 64;

// Each case is what the device computes, and what the host expects.
#define CASES_IN_BOTH(CASE, F)                                             \
  CASE(F(sin)(x), std::sin(x))                                             \
  CASE(F(pow)(x, 3 * x), std::pow(x, 3 * x))                               \
  CASE(F(atan2)(x, -2 * x), std::atan2(1, -2))                             \
  CASE(F(exp10)(x), std::pow(10, x))                                       \
  CASE(F(rsqrt)(x), 1 / std::sqrt(x))                                      \
  CASE(F(rcbrt)(-x), -1 / std::cbrt(x))                                    \
  CASE(F(sinpi)(x - 5), -std::sin(pi* x))                                  \
  CASE(F(cospi)(x - 5), -std::cos(pi* x))                                  \
  CASE(F(erfinv)(F(erf)(x)), x)                                            \
  CASE(F(erfinv)(x / x), INFINITY)                                         \
  CASE(F(erfcinv)(F(erfc)(x)), x)                                          \
  CASE(F(erfcx)(x), std::exp(x* x) * std::erfc(x))                         \
  CASE(F(erfcx)(1e8F * x) * 1e8F, 1 / (x * std::sqrt(pi)))                 \
  CASE(F(normcdf)(x), (1 + std::erf(x / std::sqrt(2))) / 2)                \
  CASE(F(normcdfinv)(F(normcdf)(x)), x)                                    \
  CASE(F(rhypot)(3 * x, 4 * x), 0.2 / x)                                   \
  CASE(F(norm3d)(x, 2 * x, 2 * x) * F(rnorm4d)(x, x, x, x), 1.5)           \
  CASE(F(norm4d)(x, x, x, x) * F(rnorm3d)(2 * x, 3 * x, 6 * x), 2. / 7)    \
  CASE((F(sincos)(x, spare, spare + 1), spare[0] / spare[1]), std::tan(x)) \
  CASE(F(modf)(x + 2, spare) * spare[0], 2 * x)

#define CASES_OF_ROUNDING(CASE, F)                                                     \
  CASE(__saturatef(x + 1) + __saturatef(-x) + __saturatef(x), 1 + x)                   \
  CASE(__fdividef(__expf(__logf(x)), x), 1)                                            \
  CASE((__fadd_ru(1, x * 1e-9F) - __fadd_rd(1, x * 1e-9F)) * 0x1p23F, 1)               \
  CASE((__ddiv_ru(1, x) - __ddiv_rz(1, x)) * 0x1p51, 1)                                \
  CASE((__double2float_ru(x / 7.) - __double2float_rd(x / 7.)) * 0x1p28F, 1)           \
  CASE(__float2int_rd(-x) + (10 * __float2int_ru(x)) + __double2int_rn(x + 2.125), 11) \
  CASE(__float2int_rz(x * 1e20F) == INT_MAX && __float2uint_rn(-9 * x) == 0, 1)        \
  CASE(__hiloint2double(__double2hiint(x), __double2loint(x)), x)                      \
  CASE(__popc(__float_as_uint(x)) + __clz(__float_as_int(x)) + __ffs(__brev(__float_as_uint(x))), 12)

#define COMPUTE(computed, expected) *results++ = computed;
#define COMPARE(computed, expected) check::near(*results++, expected, #computed, tolerance);
#define FOR_DOUBLE(name) name
#define FOR_FLOAT(name) name##f

__global__ void compute(double x, double* spare, double* results){CASES_IN_BOTH(COMPUTE, FOR_DOUBLE)}

__global__ void compute(float x, float* spare, double* results) {
  CASES_IN_BOTH(COMPUTE, FOR_FLOAT)
  CASES_OF_ROUNDING(COMPUTE, FOR_FLOAT)
}

template <class T>
void test(double tolerance) {
  constexpr double x = 0.375;
  T* spare = nullptr;
  cudaMalloc(&spare, 2 * sizeof(T));
  auto* results = zeros<double>(most_cases);
  compute<<<1, 1>>>(T{x}, spare, results);
  check::that(finished(), "the launch");
  CASES_IN_BOTH(COMPARE, )
  if constexpr (sizeof(T) == sizeof(float)) {
    CASES_OF_ROUNDING(COMPARE, )
  }
}

int main() {
  test<double>(1e-14);
  test<float>(1e-6);
  return check::failures;
}
