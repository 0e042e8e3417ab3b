// thrust::reduce and transform_reduce in a host function. Thrust allocates its own workspace, and launches one kernel
// or two.
#define THRUST_FORCE_32_BIT_OFFSET_TYPE  // This halves the kernels to compile.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/transform_reduce.h>

#include "../../support/check.hpp"
#include "../../support/kernels.hpp"

namespace {

__global__ void spread(const double* x, int n, double* terms) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  terms[i] = x[i % n] * x[i / n % n] * (1 + (i % 7));
}

struct Scaled {
  double factor;
  __host__ __device__ double operator()(double x) const { return factor * x * x; }
};

double sums(const double* x, int n) {
  constexpr int blocks = 24;
  constexpr int threads = 250;
  const thrust::device_vector<double> inputs(x, x + n);
  thrust::device_vector<double> terms(std::size_t{blocks} * threads);
  spread<<<blocks, threads>>>(inputs.data().get(), n, terms.data().get());
  return thrust::transform_reduce(inputs.begin() + 1, inputs.end(), Scaled{x[3]}, x[2], cuda::std::plus<double>()) *
         thrust::reduce(terms.begin(), terms.end());
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_MODES(sums);
  return check::failures;
}
