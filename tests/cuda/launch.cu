// The arguments of a launch, and its errors.
#include "../support/kernels.hpp"

namespace {

using check::OnDevice;
using Vector = std::vector<double>;

__global__ void scale(const double* x, double a, float b, double* y, int n) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < n) y[i] = a * b * x[i];
}

void by_value_and_subsets() {
  constexpr int n = 70;
  const OnDevice x(Vector(n, 3));
  const OnDevice y(Vector(n, 0));
  const auto run = [&](const auto& derivative, bool has_dx) {
    const OnDevice dx(Vector(n, 0));
    const OnDevice dy(Vector(n, 1));
    const OnDevice da{1.0};
    const OnDevice db{0.0F};
    derivative.launch({2, 48}, x, 2, 5, y, n, has_dx ? static_cast<double*>(dx) : nullptr, da, db, dy, nullptr);
    check::that(dy.fetch() == Vector(n, 0) && y.fetch() == Vector(n, 30), "the output's adjoint is consumed");
    return Vector{dx.fetch()[n - 1], da.fetch()[0], db.fetch()[0]};
  };
  check::that(run(ebb::gradient(scale), true) == Vector{10, 1 + (15 * n), 6 * n}, "all adjoints");
  check::that(run(ebb::gradient(scale), false) == Vector{0, 1 + (15 * n), 6 * n}, "a null adjoint");
  check::that(run(ebb::gradient(scale, "b"), true) == Vector{0, 1, 6 * n}, "a subset");

  const OnDevice one{1.0};
  const OnDevice dy(Vector(n, 7));
  ebb::jvp(scale, "a").launch({2, 48}, x, 2, 5, y, n, nullptr, one, nullptr, dy, nullptr);
  check::that(dy.fetch() == Vector(n, 15), "a by-value tangent");
}

struct Model {
  int degree;
  float weights[3];
  const double* x;
  double* y;
};

__global__ void polynomial(Model model) {
  double sum = 0;
  for (int k = model.degree; k >= 0; --k) sum = sum * model.x[threadIdx.x] + model.weights[k];
  model.y[threadIdx.x] = sum;
}

void structs() {
  const OnDevice x{2.0, 3.0};
  const OnDevice y{0.0, 0.0};
  const OnDevice dx{0.0, 0.0};
  const OnDevice dy{1.0, 10.0};
  const Model model{2, {1, 2, 4}, x, y};
  const OnDevice<Model> adjoint{{0, {}, dx, dy}};
  ebb::gradient(polynomial).launch({1, 2}, model, adjoint);
  const Model found = adjoint.fetch()[0];
  check::that(found.weights[0] == 11 && found.weights[1] == 32 && found.weights[2] == 94 && found.degree == 0,
              "a struct's numbers");
  check::that(dx.fetch() == Vector{18, 260}, "a struct's arrays");
}

__global__ void through_workspace(const double* x, double* work, double* y) {
  work[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = work[1 - threadIdx.x] * x[threadIdx.x];
}

void workspaces_and_streams() {
  cudaStream_t stream = nullptr;
  check::succeeds(cudaStreamCreate(&stream));
  const OnDevice x{2.0, 3.0};
  const OnDevice work(Vector(4));
  const OnDevice y(Vector(2));
  const OnDevice dx(Vector(2));
  const OnDevice dy{1.0, 0.0};
  auto context = ebb::split(through_workspace).primal.launch({1, 2, 0, stream}, x, work + 2, y, dx, nullptr, dy);
  check::succeeds(cudaStreamDestroy(stream));
  check::that(context.bytes() > 0, "a context counts its tape");
  for (const double times : {1, 2}) {
    const Vector seed{1, 0};
    check::succeeds(cudaMemcpy(dy, seed.data(), 2 * sizeof(double), cudaMemcpyHostToDevice));
    context.propagate();
    check::that(dx.fetch() == Vector{9 * times, 12 * times}, "a workspace with no adjoint");
  }
}

void same_array_twice() {
  const OnDevice x{2.0, 3.0};
  const OnDevice dx{1.0, 1.0};
  const OnDevice da{0.0};
  ebb::gradient(scale).launch({1, 2}, x, 2, 5, x, 2, dx, da, nullptr, dx, nullptr);
  check::that(dx.fetch() == Vector{10, 10} && da.fetch()[0] == 25, "in place");
}

/// Its derivative would like more registers than a block of 1,024 threads can have.
__global__ void many_values(const double* x, double* y, int /*n*/) {
  constexpr int count = 24;
  double values[count];
#pragma unroll
  for (int k = 0; k < count; ++k) values[k] = (x[threadIdx.x] + k) / count;
#pragma unroll
  for (int k = 0; k < 2 * count; ++k) values[k % count] *= 1 - (values[(k + 5) % count] / 4);
  double sum = 0;
#pragma unroll
  for (const double value : values) sum += value * value;
  y[threadIdx.x] = sum;
}

constexpr int full_tile = 48 * 1024 / sizeof(float);

__global__ void mirrored(const float* x, float* y, float factor) {
  __shared__ float tile[full_tile];
  for (unsigned i = threadIdx.x; i < full_tile; i += blockDim.x) tile[i] = x[i];
  __syncthreads();
  y[threadIdx.x] = factor * tile[full_tile - 1 - threadIdx.x];
}

void largest_shapes() {
  CHECK_KERNEL(many_values, {1, 1024}, 1024);
  CHECK_KERNEL(many_values, {1, 32}, 32);

  const OnDevice x(std::vector<float>(full_tile, 2));
  const OnDevice y(std::vector<float>(1024, 0));
  const OnDevice dx(std::vector<float>(full_tile, 0));
  const OnDevice dy(std::vector<float>(1024, 1));
  const OnDevice dfactor{0.0F};
  ebb::gradient(mirrored).launch({1, 1024}, x, y, 3, dx, dy, dfactor);
  check::that(dx.fetch().back() == 3 && dx.fetch().front() == 0 && dfactor.fetch()[0] == 2048,
              "all of the static shared memory");
}

__global__ void huge_tile(double* x) {
  extern __shared__ double tile[];
  tile[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[1 - threadIdx.x];
}

__global__ void long_loop(double* x, long steps) {
  double value = x[0];
  for (long step = 0; step < steps; ++step) value = sin(value);
  atomicAdd(x + 1, value);
}

void errors() {
  const OnDevice x(Vector(2, 1));
  const OnDevice dx(Vector(2, 1));
  double on_host = 0;
  int reaches_host = 0;
  cudaDeviceGetAttribute(&reaches_host, cudaDevAttrPageableMemoryAccessUsesHostPageTables, 0);
  if (reaches_host == 0)
    check::throws([&] { ebb::gradient(scale).launch({1, 2}, x, 2, 5, x, 2, dx, &on_host, nullptr, dx, nullptr); },
                  "cannot reach");
  check::throws([&] { ebb::gradient(huge_tile).launch({1, 2}, x, x); }, "launch.cu:");
  check::throws([&] { ebb::gradient(huge_tile).launch({1, 2000, 16}, x, dx); }, "blocks of 2000 x 1 x 1 threads");
  check::throws([&] { ebb::gradient(huge_tile).launch({1, 2, 160000}, x, dx); }, "needs 320000 bytes of shared memory");
  check::throws([&] { ebb::gradient(long_loop).launch({1, 2}, x, 1L << 40, dx, nullptr); },
                "for its tape: 8796093022208 for each of 32 threads");
  check::succeeds(cudaGetLastError());

  // More than a kernel gets without asking.
  ebb::gradient(huge_tile).launch({1, 2, 40000}, x, dx);
  check::that(dx.fetch() == Vector{2, 2}, "a large shadow");
}

}  // namespace

int main() {
  check::needs_gpu();
  by_value_and_subsets();
  structs();
  workspaces_and_streams();
  same_array_twice();
  largest_shapes();
  errors();
  check::throws(+[] { ebb::gradient(huge_tile)(nullptr, nullptr); }, "use its launch");
  return check::failures;
}
