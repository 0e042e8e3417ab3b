// Derivatives on streams that do not wait for the default stream, and on a device that is not the current one. With one
// GPU, the "other" device is that same GPU.
#include "../support/check.hpp"
#include "../support/kernels.hpp"

namespace {

using check::OnDevice;
using Vector = std::vector<double>;

int other_device = 0;

class Stream {
 public:
  Stream() { cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

// Its derivative needs a shadow for `work`, and a tape whose length depends on memory.
__global__ void power(const double* x, const int* exponent, double* work, double* y) {
  double product = 1;
  for (int i = 0; i < *exponent; ++i) product *= x[threadIdx.x];
  work[threadIdx.x] = product;
  __syncthreads();
  y[threadIdx.x] = work[1 - threadIdx.x];
}

/// The arguments of `power`. Its inputs and seeds arrive only when the stream reaches them.
struct Problem {
  Stream stream;
  OnDevice<double> x{0.0, 0.0}, work{0.0, 0.0}, y{0.0, 0.0}, dx{0.0, 0.0}, dy{0.0, 0.0};
  OnDevice<int> exponent{0};

  explicit Problem(bool seeds_inputs = false) {
    static constexpr double inputs[] = {2, -1};
    static constexpr double seeds[] = {1, 10};
    static constexpr int twenty = 20;
    cudaDeviceSynchronize();
    cudaMemcpyAsync(x, inputs, sizeof inputs, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(seeds_inputs ? dx : dy, seeds, sizeof seeds, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(exponent, &twenty, sizeof twenty, cudaMemcpyHostToDevice, stream);
  }

  [[nodiscard]] Vector fetch(const double* array) const {
    Vector values(2);
    cudaMemcpyAsync(values.data(), array, 2 * sizeof(double), cudaMemcpyDeviceToHost, stream);
    check::succeeds(cudaStreamSynchronize(stream));
    return values;
  }

  [[nodiscard]] auto record() const {
    return ebb::split(power).primal.launch({1, 2, 0, stream}, x, exponent, work, y, dx, nullptr, nullptr, dy);
  }
};

void kernels() {
  constexpr double slope = 20 * 0x1p19;
  const Vector values{1, 0x1p20};
  const Vector adjoints{10 * slope, -20};
  cudaSetDevice(other_device);

  const Problem reverse;
  ebb::gradient(power).launch({1, 2, 0, reverse.stream}, reverse.x, reverse.exponent, reverse.work, reverse.y,
                              reverse.dx, nullptr, nullptr, reverse.dy);
  check::that(reverse.fetch(reverse.dx) == adjoints && reverse.fetch(reverse.y) == values, "a gradient");

  const Problem forward(true);
  ebb::jvp(power).launch({1, 2, 0, forward.stream}, forward.x, forward.exponent, forward.work, forward.y, forward.dx,
                         nullptr, nullptr, forward.dy);
  check::that(forward.fetch(forward.dy) == Vector{-200, slope}, "a jvp");

  const Problem kept;
  const Problem dropped;
  {
    auto context = kept.record();
    const auto unused = dropped.record();
    cudaSetDevice(0);
    context.propagate();
    int current = -1;
    cudaGetDevice(&current);
    check::that(current == 0, "propagate keeps the current device");
  }
  cudaSetDevice(other_device);
  check::that(kept.fetch(kept.dx) == adjoints && dropped.fetch(dropped.y) == values, "a split");

  const Problem brief;
  static_cast<void>(brief.record());
  check::that(brief.fetch(brief.y) == values, "a context that is dropped at once");
  cudaSetDevice(0);
}

struct Weights {
  double own;
  double next;
};

__global__ void mix(const double* from, double* to, Weights a, Weights b, int n) {
  const int i = static_cast<int>(threadIdx.x);
  to[i] = (a.own * from[i]) + sin(a.next * b.next * from[(i + 1) % n]) + b.own;
}

__global__ void square(const double* from, double* to) { to[threadIdx.x] = from[threadIdx.x] * from[threadIdx.x]; }

double two_streams(const double* x, int n) {
  const std::size_t bytes = n * sizeof(double);
  const Stream first;
  const Stream second;
  cudaEvent_t is_mixed = nullptr;
  cudaEventCreate(&is_mixed);
  double* now = nullptr;
  double* next = nullptr;
  cudaMallocAsync(&now, bytes, first);
  cudaMallocAsync(&next, bytes, first);
  cudaMemcpyAsync(now, x, bytes, cudaMemcpyHostToDevice, first);
  const Weights weights{x[0], x[1]};
  mix<<<1, n, 0, first>>>(now, next, weights, weights, n);
  square<<<1, n, 0, first>>>(next, now);
  cudaEventRecord(is_mixed, first);
  cudaStreamWaitEvent(second, is_mixed);
  cudaMemsetAsync(now, 0, sizeof(double), second);
  square<<<1, n, 0, second>>>(now, next);
  double result[3] = {};
  cudaMemcpyAsync(result, next, sizeof result, cudaMemcpyDeviceToHost, second);
  for (double* array : {now, next}) cudaFreeAsync(array, second);
  cudaStreamSynchronize(second);
  cudaEventDestroy(is_mixed);
  return result[0] + (result[1] * result[2]);
}

// An allocation and a copy go to the other device's stream while that device is not the current one.
double two_devices(const double* x, int n) {
  const std::size_t bytes = n * sizeof(double);
  double* here = nullptr;
  double* there = nullptr;
  double* pinned = nullptr;
  cudaMalloc(&here, 2 * bytes);
  cudaMallocHost(&pinned, bytes);
  cudaSetDevice(other_device);
  const Stream stream;
  cudaEvent_t is_done = nullptr;
  cudaEventCreate(&is_done);
  cudaSetDevice(0);
  cudaMallocAsync(&there, 2 * bytes, stream);
  cudaSetDevice(other_device);
  cudaMemcpyAsync(there, x, bytes, cudaMemcpyHostToDevice, stream);
  mix<<<1, n, 0, stream>>>(there, there + n, {x[0], x[1]}, {x[2], x[3]}, n);
  square<<<1, n, 0, stream>>>(there + n, pinned);
  cudaFreeAsync(there, stream);
  cudaSetDevice(0);
  cudaMemcpyAsync(here, pinned, bytes, cudaMemcpyHostToDevice, stream);
  cudaEventRecord(is_done, stream);
  cudaStreamWaitEvent(nullptr, is_done);
  square<<<1, n>>>(here, here + n);
  double result[2] = {};
  cudaMemcpy(result, here + n, sizeof result, cudaMemcpyDeviceToHost);
  cudaEventDestroy(is_done);
  cudaFree(here);
  cudaFreeHost(pinned);
  return result[0] * result[1];
}

void mixes(const double* x, double* y, double weight, cudaStream_t stream) {
  mix<<<1, 2, 0, stream>>>(x, y, {weight, weight}, {1, 1}, 2);
}

// The error comes while the kernel is still queued, and must not take its memory away.
void error_after_launch() {
  const Problem problem(true);
  const double one = 1;
  const auto jvp = ebb::jvp(mixes);
  check::throws([&] { jvp(problem.x, problem.y, 3, problem.stream, problem.dx, nullptr, &one, nullptr); },
                "which has no adjoint or tangent");
  check::succeeds(cudaDeviceSynchronize());
}

}  // namespace

int main() {
  check::needs_gpu();
  cudaGetDeviceCount(&other_device);
  --other_device;
  kernels();
  CHECK_MODES(two_streams);
  CHECK_MODES(two_devices);
  error_after_launch();
  return check::failures;
}
