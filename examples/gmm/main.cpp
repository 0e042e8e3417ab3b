// Fits a Gaussian mixture by maximum likelihood. The one use of Ebb is in objective.cpp.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <utility>

#include "../common/lbfgs.hpp"
#include "adbench_file.hpp"
#include "gradient_report.hpp"
#include "known_mixture.hpp"

namespace {

constexpr int most_iterations = 200;
constexpr std::chrono::seconds time_limit(40);
constexpr double converged_gradient_norm = 1e-5;

/// The negative log-likelihood per point. The objective's prior is made flat, which leaves a constant to take off.
Lbfgs::Function negative_log_likelihood(Data data) {
  data.prior_m = 0;
  data.prior_gamma = 1e-30;  // Not zero, since the constant has its logarithm.
  Data no_points = data;
  no_points.points = 0;
  const double constant = objective(std::vector<double>(data.start.size()), no_points);
  return [data = std::move(data), constant](const std::vector<double>& x, std::vector<double>& gradient) {
    const double value = objective_and_gradient(x, data, gradient);
    for (double& entry : gradient) entry /= -data.points;
    return (constant - value) / data.points;
  };
}

std::vector<double> fit(const Data& data) {
  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  Lbfgs optimiser(negative_log_likelihood(data), data.start);
  const Lbfgs::Point& current = optimiser.current();
  const double at_start = -current.value;

  std::printf("%9s  %24s  %13s\n", "iteration", "log-likelihood per point", "gradient norm");
  const char* outcome = nullptr;
  for (int iteration = 0; !outcome; ++iteration) {
    const double norm = std::sqrt(dot(current.gradient, current.gradient));
    if (iteration < 5 || iteration % 10 == 0) std::printf("%9d  %24.6f  %13.3e\n", iteration, -current.value, norm);
    if (norm < converged_gradient_norm) {
      outcome = "Converged";
    } else if (iteration == most_iterations) {
      outcome = "Stopped at the iteration limit";
    } else if (std::chrono::steady_clock::now() > deadline) {
      outcome = "Stopped at the time limit";
    } else if (!optimiser.step()) {
      outcome = "Stopped where no step gains more";
    }
  }
  std::printf("%s: the log-likelihood per point went from %.6f to %.6f\n", outcome, at_start, -current.value);
  if (data.points <= data.components * data.dim)
    std::puts("With so few points for each component, covariances collapse and the likelihood has no maximum.");
  std::puts("");
  return current.x;
}

/// Without a path, uses the known mixture. Returns whether every check passed.
bool run(const char* path) {
  const Data data = path ? read_adbench_file(path) : draw_from_known_mixture();
  std::printf("Fitting %d Gaussians in %d dimensions to %d points%s: %zu parameters\n", data.components, data.dim,
              data.points, path ? "" : " drawn from a known mixture", data.start.size());
  if (!check_gradient(data)) return false;
  const std::vector<double> fitted = fit(data);
  if (!path && !compare_with_known_mixture(fitted)) return false;
  print_gradient_cost(data);
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) {
    std::fputs("usage: fit_gmm [FILE]\n", stderr);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // Progress should show through a pipe too.
  try {
    return run(argc == 2 ? argv[1] : nullptr) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
