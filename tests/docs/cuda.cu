#include "../support/kernels.hpp"

#include "cuda/top_1.inc"
#include "cuda/top_2.inc"

int main() {
  check::needs_gpu();
  const int n = 3;
  const double a = 2;
  const check::OnDevice<double> x{1, 2, 3}, y{0, 0, 0}, dx{0, 0, 0}, dy{1, 1, 1}, da{0.0};
  const dim3 grid = 2, block = 2;
  const std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
#include "cuda/top_3.inc"
  check::all_near(y.fetch(), {2, 4, 6}, "y", 0);
  check::all_near(dx.fetch(), {2, 2, 2}, "dx", 0);
  check::near(da.fetch()[0], 6, "da");
  return check::failures;
}
