// also: call thrust::transform
#include <cub/device/device_transform.cuh>
#include <ebb/cuda.hpp>

struct Square {
  __host__ __device__ double operator()(double x) const { return x * x; }
};

void squares(double* x) {
  cub::DeviceTransform::Transform(x, x, 4, Square());  // error: cannot differentiate cub::DeviceTransform
}

void request(double* x, double* dx) { ebb::gradient(squares)(x, dx); }
