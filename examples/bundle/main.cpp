// Bundle adjustment with Ceres: finds cameras and points from where the points appear in the pictures.
//
// The residual is an ordinary function on doubles. It needs no template and no Jet.
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <Eigen/Geometry>
#include <cstdio>
#include <ebb/ceres.hpp>
#include <random>

namespace {

using Eigen::Vector2d;
using Eigen::Vector3d;

/// A rotation vector, a translation, the focal length, and two coefficients of radial distortion.
using Camera = std::array<double, 9>;

Vector2d project(const double* camera, const double* point) {
  const Vector3d rotation(camera);
  const Vector3d seen =
      Eigen::AngleAxisd(rotation.norm(), rotation.normalized()) * Vector3d(point) + Vector3d(camera + 3);
  const Vector2d plane = seen.hnormalized();
  const double radius = plane.squaredNorm();
  return camera[6] * (1 + (radius * (camera[7] + (radius * camera[8])))) * plane;
}

constexpr double pixel_noise = 0.5;

}  // namespace

int main() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run shows the same scene
  const auto noise = [&](double deviation) { return std::normal_distribution<>(0, deviation)(random); };
  std::vector<Camera> cameras(12);
  std::vector<Vector3d> points(300);
  for (Camera& camera : cameras) camera = {noise(0.3), noise(0.3), noise(0.3), noise(1), noise(1), 8, 800, -0.1, 0.02};
  for (Vector3d& point : points) point = {noise(1), noise(1), noise(1)};

  ceres::Problem problem;
  for (Camera& camera : cameras)
    for (Vector3d& point : points) {
      const Vector2d observed = project(camera.data(), point.data()) + Vector2d{noise(pixel_noise), noise(pixel_noise)};
      const auto reprojection = [observed](const double* camera, const double* point, double* error) {
        Vector2d::Map(error) = project(camera, point) - observed;
      };
      problem.AddResidualBlock(ebb::ceres_cost<2, 9, 3>(reprojection), nullptr, camera.data(), point.data());
    }

  for (Camera& camera : cameras)
    for (int i = 0; i < 6; ++i) camera[i] += noise(0.05);
  for (Vector3d& point : points) point += Vector3d{noise(0.1), noise(0.1), noise(0.1)};

  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_SCHUR;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);

  const auto pixels = [&](double cost) { return std::sqrt(2 * cost / summary.num_residuals); };
  std::printf("%s\nThe reprojection error fell from %.2f to %.2f pixels; the noise is %.2f.\n",
              summary.BriefReport().c_str(), pixels(summary.initial_cost), pixels(summary.final_cost), pixel_noise);
  return summary.termination_type == ceres::CONVERGENCE && pixels(summary.final_cost) < pixel_noise ? 0 : 1;
}
