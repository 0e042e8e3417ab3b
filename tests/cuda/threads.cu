// Kernels whose threads never meet.
#include <cassert>

#include "../support/kernels.hpp"

namespace {

__device__ int rank() { return static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x); }

template <class T>
__global__ void elementwise(const T* x, T* y, int n) {
  const int i = rank();
  if (i < n) y[i] = x[i] * sin(x[i]) + y[i] / x[i];
}

__global__ void in_place(double* x, double* y, int n) {
  const int i = rank();
  if (i >= n) return;
  x[i] *= y[i];
  y[i] = x[i] * x[i];
  x[i] = exp(-x[i]);
}

__global__ void grid_stride(const double* __restrict__ x, double* __restrict__ y, int n) {
  for (int i = rank(); i < n; i += static_cast<int>(gridDim.x * blockDim.x)) y[i] += __ldg(x + i) * y[i] * x[0];
}

__global__ void stencil(const double* x, double* y, int n) {
  const int i = rank();
  if (i > 0 && i < n - 1) y[i] = x[i - 1] * x[i + 1] - x[i] * x[i];
}

__global__ void volume(const double* x, double* y, int n) {
  const int i = rank();
  const int j = static_cast<int>((blockIdx.y * blockDim.y) + threadIdx.y);
  const int k = static_cast<int>((blockIdx.z * blockDim.z) + threadIdx.z);
  const int at = (((k * n) + j) * n) + i;
  if (i < n && j < n && k < n) y[at] = x[at] * x[at];
}

// The block is wider than the row, so threads share addresses.
__global__ void overlapping_rows(const double* x, double* y, int /*n*/) {
  y[(threadIdx.y * blockDim.x) + threadIdx.x] = exp(x[(threadIdx.y * 4) + threadIdx.x]);
}

__global__ void zero_stride(const double* x, double* y, int n) {
  y[rank()] = exp(x[static_cast<std::size_t>(rank() * n)]);
}

__global__ void ignores_rows(const double* x, double* y, int /*n*/) { atomicAdd(y, x[threadIdx.x] * x[threadIdx.x]); }

__global__ void same_store(const double* x, double* y, int /*n*/) { y[0] = x[0] * x[1]; }

__global__ void gather_and_scatter(const double* x, double* y, int n) {
  const int i = rank();
  if (i < n) atomicAdd(&y[(i * i) % 7], x[(i * 5) % 11] * x[i / 3]);
}

__global__ void matrix_rows(const double* x, double* y, int n) {
  const int row = rank();
  if (row >= n) return;
  double product = 1;
  for (int k = 0; k < n; ++k) product = sin(product * x[(row * n) + k] * x[k]);
  y[row] = product;
}

__global__ void until_converged(const double* x, double* y, int n) {
  if (rank() >= n) return;
  double root = 3;
  while (fabs((root * root) - x[rank()]) > 1e-13) root = 0.5 * (root + x[rank()] / root);
  y[rank()] = root;
}

__global__ void ragged(const double* x, double* y, int n) {
  double sum = 0;
  for (int k = 0; k < rank() % 5; ++k) {
    float part = 1;
    for (int j = 0; j < static_cast<int>(x[k] * 7) + k; ++j) part = part > 1.2F ? 1 : part * 1.0625F;
    for (int j = 0; j < n / 20 + k; ++j) sum = j % 3 == 0 ? sum + part * x[j] : cos(sum * x[rank()]);
  }
  y[rank()] = sum;
}

__global__ void local_array(const double* x, double* y, int n) {
  double powers[8] = {1};
  for (int k = 1; k < 8; ++k) powers[(k * 3 + n) % 7 + 1] = powers[k / 2] + x[rank()] * powers[0] * x[k];
  const double* from = rank() % 2 == 0 ? powers : x;
  y[rank()] = from[rank() % 8] * powers[(rank() / 8) % 8];
}

struct Point {
  double x;
  double y;
};

struct Shape {
  [[nodiscard]] __device__ virtual double area() const { return 0; }
};

struct Box : Shape {
  __device__ explicit Box(Point far) : corner(far) {}
  [[nodiscard]] __device__ double area() const override { return corner.x * corner.y; }
  Point corner;
};

struct Disc : Shape {
  __device__ explicit Disc(double r) : radius(r) {}
  [[nodiscard]] __device__ double area() const override { return 3 * radius * radius; }
  double radius;
};

__device__ __attribute__((noinline)) Point turned(Point p, const double& angle) {
  return {p.x * cos(angle), p.y * sin(angle)};
}

EBB_DIFFERENTIABLE __device__ double marked(double a) { return a * a * a; }
EBB_CONSTANT __device__ double frozen(double a) { return floor(a * 3); }

__global__ void objects(const double* x, double* y, int /*n*/) {
  const Point p = turned(reinterpret_cast<const Point*>(x)[rank()], x[1]);
  const Box box(p);
  const Disc disc(p.x);
  const Shape* shape = rank() % 3 == 0 ? static_cast<const Shape*>(&box) : &disc;
  const auto twice = [&](double a) { return 2 * a * p.y; };
  reinterpret_cast<double2*>(y)[rank()] = make_double2(shape->area(), twice(marked(p.x)) * frozen(x[0]));
}

__global__ void packed_floats(const float* x, float* y, int n) {
  float4 sum = make_float4(1, 1, 1, 1);
  for (int k = 0; k < n / 16; ++k) {
    const float4 v = reinterpret_cast<const float4*>(x)[k];
    sum = make_float4(sum.y * v.x, sum.z * v.y, sum.w * v.z, sum.x * v.w);
  }
  reinterpret_cast<float4*>(y)[rank()] = sum;
}

__global__ void long_copy(const double* x, double* y, int n) {
  double copy[40];
  memcpy(copy, x + rank(), n * sizeof(double));
  y[rank()] = copy[rank() % n] * copy[n - 1];
}

__constant__ double weights[3] = {0.5, -1.5, 2};
__device__ double offset = 0.125;

__global__ void __launch_bounds__(64) from_constants(const double* x, double* y, int n) {
  double sum = offset;
  for (int k = 0; k < n / 8; ++k) sum += weights[k % 3] * x[rank()] * x[k];
  assert(sum < 1e6);
  if (sum > 1e6) printf("%f\n", sum);
  y[rank()] = sum * sum;
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_KERNEL(elementwise<double>, {3, 40}, 100);
  CHECK_KERNEL_IN_FLOAT(elementwise<float>, {3, 40}, 100);
  CHECK_KERNEL(in_place, {2, 64}, 100);
  CHECK_KERNEL(grid_stride, {2, 48}, 333);
  CHECK_KERNEL(stencil, {2, 64}, 100);
  CHECK_KERNEL(volume, {dim3(2, 3, 2), dim3(4, 2, 3)}, 5, 125);
  CHECK_KERNEL(overlapping_rows, {1, dim3(4, 3)}, 64);
  CHECK_KERNEL(overlapping_rows, {1, dim3(7, 3)}, 64);
  CHECK_KERNEL(zero_stride, {2, 32}, 0, 64);
  CHECK_KERNEL(ignores_rows, {1, 40}, 40);
  CHECK_KERNEL(ignores_rows, {dim3(2, 2), dim3(8, 5)}, 40);
  CHECK_KERNEL(same_store, {2, 33}, 2);
  CHECK_KERNEL(gather_and_scatter, {2, 64}, 100);
  CHECK_KERNEL(matrix_rows, {2, 16}, 20, 400);
  CHECK_KERNEL(until_converged, {2, 40}, 70);
  CHECK_KERNEL(ragged, {2, 35}, 70);
  CHECK_KERNEL(local_array, {2, 32}, 64);
  CHECK_KERNEL(objects, {2, 16}, 64);
  CHECK_KERNEL_IN_FLOAT(packed_floats, {2, 8}, 64);
  CHECK_KERNEL(long_copy, {1, 24}, 30, 64);
  CHECK_KERNEL(from_constants, {2, 32}, 64);
  return check::failures;
}
