// Device functions whose bodies are in another file.
#include "../../support/kernels.hpp"
#include "library.hpp"

namespace {

__global__ void once(const double* x, double* y, int /*n*/) {
  const int t = static_cast<int>(threadIdx.x);
  y[t] = energy(x + t, {x[0], t}) * x[t];
}

__global__ void in_loop(const double* x, double* y, int n) {
  __shared__ double s[41];
  const int t = static_cast<int>(threadIdx.x);
  s[t + 1] = s[0] = x[0];
  double position = x[t];
  for (int round = 0; round < n / 16; ++round) {
    __syncthreads();
    relax(position, energy(s + t, {position, round}));
    __syncthreads();
    s[t + 1] = position;
  }
  relax(y[t], position);
}

__device__ double twice(const double* x) { return 2 * energy(x, {3, 3}); }

__global__ void in_thread(const double* x, double* dx) { ebb::gradient(twice)(x, dx); }

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_KERNEL(once, {1, 40}, 64);
  CHECK_KERNEL(in_loop, {1, 40}, 64);

  const check::OnDevice x{1.0, 1.0};
  const check::OnDevice dx{0.0, 0.0};
  in_thread<<<1, 1>>>(x, dx);
  check::that(dx.fetch() == std::vector{-6.0, 6.0}, "a per-thread gradient calls an export");
  return check::failures;
}
