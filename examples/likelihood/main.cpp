// Fits a Weibull regression to censored lifetimes by Newton's method, with standard errors from the Hessian.
#include <Eigen/Dense>
#include <cstdio>
#include <ebb/eigen.hpp>
#include <random>

namespace {

using Eigen::Vector3d;

struct Lifetime {
  double load;
  double time;
  bool has_failed;  // otherwise the part outlived the trial
};

enum Parameter : std::uint8_t { log_scale, load_effect, log_shape };

double log_scale_of(const Vector3d& parameters, double load) {
  return parameters[log_scale] + (parameters[load_effect] * load);
}

std::vector<Lifetime> run_trial(const Vector3d& truth) {
  constexpr double trial_length = 4;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run shows the same trial
  std::vector<Lifetime> parts(2000);
  for (Lifetime& part : parts) {
    const double load = std::normal_distribution<>()(random);
    const double time =
        std::weibull_distribution<>(std::exp(truth[log_shape]), std::exp(log_scale_of(truth, load)))(random);
    part = {load, std::min(time, trial_length), time < trial_length};
  }
  return parts;
}

}  // namespace

int main() {
  const Vector3d truth(1, -0.5, 0.4);
  const std::vector<Lifetime> parts = run_trial(truth);

  const auto negative_log_likelihood = [&](const Vector3d& parameters) {
    double sum = 0;
    for (const Lifetime& part : parts) {
      const double z = std::exp(parameters[log_shape]) * (std::log(part.time) - log_scale_of(parameters, part.load));
      sum += std::exp(z);
      if (part.has_failed) sum -= z + parameters[log_shape] - std::log(part.time);
    }
    return sum;
  };
  const auto gradient = ebb::gradient(negative_log_likelihood);
  const auto hessian = ebb::eigen::hessian(negative_log_likelihood);

  Vector3d estimate(1, 0, 0);
  Vector3d move = Vector3d::Ones();
  for (int iteration = 0; iteration < 50 && move.norm() > 1e-9; ++iteration) {
    Vector3d slope = Vector3d::Zero();
    const double value = gradient(estimate, &slope);
    move = -Eigen::Matrix3d(hessian(estimate)).inverse() * slope;
    while (negative_log_likelihood(estimate + move) > value + 1e-9) move /= 2;
    estimate += move;
  }

  // The covariance is the inverse of the observed information.
  const Vector3d errors = Eigen::Matrix3d(hessian(estimate)).inverse().diagonal().cwiseSqrt();
  const char* names[] = {"log scale", "load effect", "log shape"};
  for (int i = 0; i < 3; ++i)
    std::printf("%-12s %7.4f ± %.4f, truly %4.1f\n", names[i], estimate[i], errors[i], truth[i]);
  const bool covers_truth = ((estimate - truth).array().abs() < 3 * errors.array()).all();
  return move.norm() <= 1e-9 && covers_truth && errors.maxCoeff() < 0.03 ? 0 : 1;
}
