// thrust::transform in a host function.
#define THRUST_FORCE_32_BIT_OFFSET_TYPE  // This halves the kernels to compile.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include "../../support/check.hpp"
#include "../../support/kernels.hpp"

namespace {

struct Wave {
  double frequency;
  __host__ __device__ double operator()(double x) const { return sin(frequency * x); }
};

struct Blend {
  double weight;
  __host__ __device__ double operator()(double x, double y) const { return (weight * x * y) + y; }
};

double on_vectors(const double* x, int n) {
  thrust::device_vector<double> a(x, x + n);
  thrust::device_vector<double> b(n);
  thrust::transform(a.begin(), a.end(), b.begin(), Wave{x[0]});
  thrust::transform(a.begin(), a.end(), a.begin(), Wave{2});
  thrust::transform(a.begin(), a.begin(), b.begin(), Wave{x[1]});
  // The factor is zero, but its derivative is not.
  thrust::transform(a.begin(), a.end(), b.begin(), b.begin(), Blend{x[1] - check::point[1]});
  thrust::transform(b.begin(), b.end(), b.begin(), b.begin(), Blend{x[2]});
  std::vector<double> result(n);
  thrust::copy(b.begin(), b.end(), result.data());
  return std::inner_product(result.begin(), result.end(), x, 0.0);
}

void on_pointers(const double* x, double* y, double frequency) {
  thrust::transform(thrust::device, x, x + 2, y, Wave{frequency});
  thrust::transform(thrust::device, x, x + 2, y, y, Blend{frequency});
}

/// The result is (frequency * x + 1) * sin(frequency * x).
void device_arguments() {
  const check::OnDevice x{0.0, 0.5};
  const check::OnDevice y{7.0, 7.0};
  const check::OnDevice dx{0.0, 0.0};
  const check::OnDevice dy{1.0, 1.0};
  double d_frequency = 0;
  ebb::gradient(on_pointers)(x, y, 2, dx, dy, &d_frequency);
  const double slope = std::sin(1.0) + (2 * std::cos(1.0));
  check::all_near(y.fetch(), {0.0, 2 * std::sin(1.0)}, "the values", 1e-14);
  check::all_near(dx.fetch(), {2.0, 2 * slope}, "the adjoints of the input", 1e-14);
  check::all_near(dy.fetch(), {0.0, 0.0}, "the adjoints of what the output held", 1e-14);
  check::near(d_frequency, 0.5 * slope, "the adjoint of a functor's member");
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_MODES(on_vectors);
  device_arguments();
  return check::failures;
}
