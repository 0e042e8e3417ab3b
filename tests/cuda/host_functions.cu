// Host functions that allocate, copy and launch.
#include <memory>

#include "../support/check.hpp"
#include "../support/kernels.hpp"

namespace {

__global__ void smooth(const double* from, double* to, double rate, int n) {
  const int i = static_cast<int>(threadIdx.x);
  if (i < n) to[i] = from[i] + rate * sin(from[(i + 1) % n] - from[i]);
}

__global__ void sum_squares(double* x, double* total, int n) {
  __shared__ double terms[16];
  terms[threadIdx.x] = static_cast<int>(threadIdx.x) < n ? x[threadIdx.x] * x[threadIdx.x] : 0;
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(total, terms[threadIdx.x] + terms[threadIdx.x + 8]);
}

double pipeline(const double* x, int n) {
  const std::size_t bytes = n * sizeof(double);
  double* now = nullptr;
  double* next = nullptr;
  double* total = nullptr;
  if (cudaMalloc(&now, bytes) != cudaSuccess) throw std::bad_alloc();
  cudaMalloc(&next, bytes);
  cudaMalloc(&total, sizeof(double));
  cudaMemcpy(now, x, bytes, cudaMemcpyHostToDevice);
  for (int step = 0; step < 3; ++step) {
    smooth<<<1, 16>>>(now, next, x[step] / 2, n);
    std::swap(now, next);
  }
  cudaMemcpy(next, now, bytes, cudaMemcpyDeviceToDevice);
  cudaMemset(now, 0, bytes / 2);
  cudaMemset(total, 0, sizeof(double));
  for (double* array : {now, next}) sum_squares<<<1, 16>>>(array, total, n);
  double result = 0;
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  for (double* array : {now, next, total}) cudaFree(array);
  return result * x[0];
}

struct Free {
  void operator()(void* block) const { cudaFree(block); }
};

template <class T>
std::unique_ptr<T[], Free> managed(int n) {
  T* block = nullptr;
  cudaMallocManaged(&block, n * sizeof(T));
  return std::unique_ptr<T[], Free>(block);
}

// It has no derivative, and needs none.
__global__ void permute(int* order, int n) {
  order[threadIdx.x] = static_cast<int>(threadIdx.x) * 5 % n;
  __threadfence();
}

struct Gather {
  const double* from;
  const int* order;
  double* to;
  double scale;
};

template <int Power>
__global__ void gather(Gather job) {
  job.to[threadIdx.x] = job.scale * pow(job.from[job.order[threadIdx.x]], Power);
}

double with_managed_memory(const double* x, int n) {
  const auto from = managed<double>(n);
  const auto to = managed<double>(n);
  const auto order = managed<int>(n);
  for (int i = 0; i < n; ++i) from[i] = x[i] * x[1];
  permute<<<1, n>>>(order.get(), n);
  [&] { gather<3><<<1, n>>>({from.get(), order.get(), to.get(), x[2]}); }();
  cudaDeviceSynchronize();
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += to[i] * x[i];
  return sum;
}

double on_a_stream(const double* x, int n) {
  const std::size_t bytes = n * sizeof(double);
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  double* pinned = nullptr;
  double* both = nullptr;
  cudaMallocHost(&pinned, bytes);
  cudaMallocAsync(&both, 2 * bytes, stream);
  std::copy_n(x, n, pinned);
  cudaMemcpyAsync(both, pinned, bytes, cudaMemcpyHostToDevice, stream);
  smooth<<<1, 32, 0, stream>>>(both, both + n, 0.5, n);
  std::vector<double> result(n);
  cudaMemcpyAsync(result.data(), both + n, bytes, cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(both, stream);
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  cudaFreeHost(pinned);
  return result[0] * result[n - 1];
}

double on_users_arrays(const double* x, double* work, int n) {
  smooth<<<1, 16>>>(x, work, 0.5, n);
  double first = 0;
  cudaMemcpy(&first, work, sizeof first, cudaMemcpyDeviceToHost);
  return first;
}

void device_arguments() {
  const check::OnDevice x{1.0, 1.0};
  const check::OnDevice work{0.0, 0.0};
  const check::OnDevice dx{0.0, 0.0};
  const check::OnDevice d_work{0.0, 0.0};
  const auto gradient = ebb::gradient(on_users_arrays);
  check::near(gradient(x, work, 2, dx, d_work, nullptr), 1, "the value");
  check::that(dx.fetch() == std::vector{0.5, 0.5}, "adjoints in device memory");
  check::throws([&] { gradient(x, work, 2, dx, nullptr, nullptr); },
                "argument 1 of '(anonymous namespace)::smooth', which has no adjoint");
}

double in_workspace(double x, double* work, const int* order) {
  const auto result = managed<double>(1);
  work[0] = 3 * x;
  gather<2><<<1, 1>>>({work, order, result.get(), 1});
  cudaDeviceSynchronize();
  return result[0];
}

/// Without an adjoint, the host keeps the derivatives of managed memory where no kernel can read them.
void managed_workspace_in_a_struct() {
  const auto work = managed<double>(1);
  const auto d_work = managed<double>(1);
  const check::OnDevice order{0};
  const auto gradient = ebb::gradient(in_workspace);
  double dx = d_work[0] = 0;
  gradient(2, work.get(), order, &dx, d_work.get(), nullptr);
  check::near(dx, 36, "the derivative through a workspace");
  check::throws([&] { gradient(2, work.get(), order, &dx, nullptr, nullptr); }, "a pointer in argument 0");
}

/// The optimiser keeps the members after `count` as one variable, which starts in the middle of a word.
struct Unaligned {
  double* y;
  int count;
  int unused;
  double* spare;
  double* other;
};

__device__ void scale_by_count(Unaligned job) { job.y[0] *= job.y[0] * job.count; }
__global__ void passes_on(Unaligned job) { scale_by_count(job); }

double with_unused_members(const double* x, int n) {
  const auto y = managed<double>(1);
  y[0] = x[0];
  passes_on<<<1, 1>>>({y.get(), n, 0, y.get(), y.get()});
  cudaDeviceSynchronize();
  return y[0];
}

__global__ void with_fence(double* x) {
  x[threadIdx.x] *= x[threadIdx.x];
  __threadfence();
}

void launches_with_fence(double* x) { with_fence<<<1, 1>>>(x); }

void kernel_with_no_derivative() {
  const check::OnDevice x{1.0};
  const check::OnDevice dx{1.0};
  const auto gradient = ebb::gradient(launches_with_fence);
  check::throws([&] { gradient(x, dx); }, "cannot reverse this way of ordering threads");
}

}  // namespace

int main() {
  check::needs_gpu();
  CHECK_MODES(pipeline);
  CHECK_MODES(with_managed_memory);
  CHECK_MODES(on_a_stream);
  CHECK_MODES(with_unused_members);
  device_arguments();
  managed_workspace_in_a_struct();
  kernel_with_no_derivative();
  return check::failures;
}
