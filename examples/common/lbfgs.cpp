#include "lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace {

constexpr std::size_t secants_kept = 10;
constexpr int most_halvings = 30;
constexpr double sufficient_decrease = 1e-4;

}  // namespace

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_scaled(std::vector<double>& y, double factor, const std::vector<double>& x) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

Lbfgs::Lbfgs(Function function, std::vector<double> start)
    : function_(std::move(function)), current_(evaluate(std::move(start))) {}

bool Lbfgs::step() {
  const std::vector<double> uphill = scaled_gradient();
  const double slope = dot(uphill, current_.gradient);
  for (int halvings = 0; halvings <= most_halvings; ++halvings) {
    const double length = std::ldexp(1.0, -halvings);
    std::vector<double> x = current_.x;
    add_scaled(x, -length, uphill);
    Point next = evaluate(std::move(x));
    const bool finite = std::isfinite(next.value) && std::isfinite(dot(next.gradient, next.gradient));
    if (finite && next.value < current_.value - sufficient_decrease * length * slope) {
      move_to(std::move(next));
      return true;
    }
  }
  return false;
}

Lbfgs::Point Lbfgs::evaluate(std::vector<double> x) const {
  Point point;
  point.value = function_(x, point.gradient);
  point.x = std::move(x);
  return point;
}

// The two-loop recursion: the estimate of the inverse Hessian, times the gradient.
std::vector<double> Lbfgs::scaled_gradient() const {
  std::vector<double> result = current_.gradient, shares(secants_.size());
  for (std::size_t i = secants_.size(); i-- > 0;) {
    shares[i] = dot(secants_[i].move, result) / secants_[i].curvature;
    add_scaled(result, -shares[i], secants_[i].gradient_change);
  }

  // With nothing known of the curvature, a step is at most of length one.
  double scale = 1 / std::max(1.0, std::sqrt(dot(result, result)));
  if (!secants_.empty()) {
    const Secant& last = secants_.back();
    scale = last.curvature / dot(last.gradient_change, last.gradient_change);
  }
  for (double& entry : result) entry *= scale;

  for (std::size_t i = 0; i < secants_.size(); ++i)
    add_scaled(result, shares[i] - dot(secants_[i].gradient_change, result) / secants_[i].curvature, secants_[i].move);
  return result;
}

void Lbfgs::move_to(Point next) {
  Secant secant{next.x, next.gradient, 0};
  add_scaled(secant.move, -1, current_.x);
  add_scaled(secant.gradient_change, -1, current_.gradient);
  secant.curvature = dot(secant.move, secant.gradient_change);
  // Only positive curvature keeps the estimate positive definite, and so the next step downhill.
  if (secant.curvature > 0) secants_.push_back(std::move(secant));
  if (secants_.size() > secants_kept) secants_.pop_front();
  current_ = std::move(next);
}
