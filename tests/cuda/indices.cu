// Unsigned index arithmetic may wrap, so that threads share an address which seems to be their own.
#include "../support/kernels.hpp"

namespace {

using check::OnDevice;
using Vector = std::vector<double>;

// Blocks 0 and 4 both read x[0].
__global__ void far_apart(const double* x, double* y, unsigned first) {
  if (blockIdx.x % 4 == first) y[blockIdx.x] = 3 * x[blockIdx.x << 30];
}

// With a width of 1 the test holds for every thread, and so the rows overlap.
__global__ void inner_columns(const double* x, double* y, unsigned width) {
  if (threadIdx.x < width - 2) y[(blockIdx.x * blockDim.x) + threadIdx.x] = 3 * x[(blockIdx.x * width) + threadIdx.x];
}

// Here a wrap only makes the test fail, or cancels.
__global__ void shifted(const double* x, double* y, int n) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x - 2;
  if (i < static_cast<unsigned>(n)) y[i + 1U - 1U] = x[i] * x[i];
}

__global__ void hashed(const double* x, double* y, int n) {
  const unsigned start = (static_cast<unsigned>(n) * 2654435761U) % 7;
  y[threadIdx.x] = x[start + threadIdx.x] * x[start + threadIdx.x];
}

template <auto Kernel>
void expect_stop(unsigned argument, int line = __builtin_LINE()) {
  {
    const OnDevice x(Vector(32, 1));
    const OnDevice y(Vector(32, 0));
    const OnDevice dx(Vector(32, 0));
    const OnDevice dy(Vector(32, 1));
    try {
      ebb::gradient(Kernel).launch({8, 1}, x, y, argument, dx, dy, nullptr);
    } catch (const ebb::Error&) {  // NOLINT(bugprone-empty-catch): the launch itself may report it
    }
    check::that(cudaDeviceSynchronize() == cudaErrorAssert, "the kernel stops", line);
  }
  cudaDeviceReset();
}

}  // namespace

int main() {
  check::needs_gpu();
  expect_stop<far_apart>(0);
  expect_stop<inner_columns>(1);
  CHECK_KERNEL(shifted, {3, 8}, 20);
  CHECK_KERNEL(hashed, {1, 8}, 20);

  const OnDevice x(Vector(8, 1));
  const OnDevice y(Vector(8, 0));
  const OnDevice dx(Vector(8, 0));
  const OnDevice dy(Vector(8, 1));
  ebb::gradient(inner_columns).launch({2, 4}, x, y, 4, dx, dy, nullptr);
  check::that(dx.fetch() == Vector{3, 3, 0, 0, 3, 3, 0, 0}, "rows that are wide enough");
  return check::failures;
}
