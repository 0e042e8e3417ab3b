// also: apply the function in a kernel of your own
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <ebb/cuda.hpp>

struct Square {
  __host__ __device__ double operator()(double x) const { return x * x; }
};

void squares(double* x) {
  thrust::transform(thrust::device, x, x + 4, x, Square());  // error: cannot differentiate thrust::transform
}

void request(double* x, double* dx) { ebb::gradient(squares)(x, dx); }
