// Requests inside the user's own kernels, against the host's derivatives of the same functions.
#include "../support/kernels.hpp"

namespace {

constexpr int size = 4;
constexpr int threads = 40;

struct Parameters {
  double rate;
  int steps;
  float shift;
};

struct Moments {
  double mean;
  float parts[2];
};

EBB_DIFFERENTIABLE __host__ __device__ double energy(const double* x, Parameters parameters) {
  double state[size];
  for (int i = 0; i < size; ++i) state[i] = x[i] + parameters.shift;
  for (int step = 0; step < 40 && step < parameters.steps; ++step)
    state[step % size] = sin(state[step % size] * state[(step + 1) % size] * parameters.rate);
  return (state[0] * state[1]) + (state[2] / (2 + state[3]));
}

__host__ __device__ Moments moments(const double* x, double weight) {
  return {(x[0] + x[1]) * weight, {static_cast<float>(x[2] * x[3]), 1}};
}

__host__ __device__ void square(const double& x, double& y) { y = x * x * y; }

struct Answers {
  double numbers[14];
};

/// The same code on both sides.
__host__ __device__ Answers differentiate(const double* x, double* shared_adjoint, int thread) {
  const Parameters parameters{1.5, thread, 0.25F};
  Parameters adjoint{};
  double dx[size] = {};
  const double value = ebb::gradient(energy)(x, parameters, dx, &adjoint);
  ebb::gradient(energy, "x")(x, parameters, shared_adjoint, nullptr);

  const double direction[size] = {1, -1, 0.5, 2};
  const double tangent = ebb::jvp(energy)(x, parameters, direction, nullptr).tangent;
  const Moments moved = ebb::jvp(moments)(x, 2, direction, direction).tangent;

  double later[size] = {};
  double d_weight = 0;
  auto [both, context] = ebb::split(moments).primal(x, thread, later, &d_weight);
  context.propagate({1, {2, 3}});
  context.propagate({both.mean, {}});

  double y = 3;
  double dy = 2;
  ebb::split(square).primal(x[1], y, &later[1], &dy).propagate();

  double d_captured = 0;
  ebb::gradient([&](double a) { return a * a * x[0]; })(x[1], &d_captured);
  return {{value, dx[0], dx[3], adjoint.rate, adjoint.shift, tangent, moved.mean, moved.parts[0], later[1], later[2],
           d_weight, y, dy, d_captured}};
}

__global__ void each_thread(const double* x, double* shared_adjoint, Answers* answers) {
  answers[threadIdx.x] = differentiate(x, shared_adjoint, static_cast<int>(threadIdx.x));
}

}  // namespace

int main() {
  check::needs_gpu();
  const std::vector<double> x = check::sample<double>(size, 1);
  const check::OnDevice on_device(x);
  const check::OnDevice sums(std::vector<double>(size, 0));
  const check::OnDevice<Answers> answers{std::vector<Answers>(threads)};
  each_thread<<<1, threads>>>(on_device, sums, answers);
  const std::vector<Answers> found = answers.fetch();
  std::vector<double> expected_sums(size);
  for (int thread = 0; thread < threads; ++thread) {
    const Answers expected = differentiate(x.data(), expected_sums.data(), thread);
    for (std::size_t i = 0; i < std::size(expected.numbers); ++i)
      check::near(found[thread].numbers[i], expected.numbers[i], "an answer", 1e-6);
  }
  check::all_near(sums.fetch(), expected_sums, "an adjoint that all threads add to", 1e-12);
  return check::failures;
}
