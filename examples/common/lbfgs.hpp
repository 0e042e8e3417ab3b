// Limited-memory BFGS with a backtracking line search.
#pragma once

#include <deque>
#include <functional>
#include <vector>

double dot(const std::vector<double>& a, const std::vector<double>& b);

/// y += factor * x
void add_scaled(std::vector<double>& y, double factor, const std::vector<double>& x);

class Lbfgs {
 public:
  /// Returns the value at `x`, and sets the gradient.
  using Function = std::function<double(const std::vector<double>& x, std::vector<double>& gradient)>;

  struct Point {
    std::vector<double> x, gradient;
    double value = 0;
  };

  Lbfgs(Function function, std::vector<double> start);

  /// Moves downhill. Returns false, and stays, if the line search finds no lower value.
  bool step();

  [[nodiscard]] const Point& current() const { return current_; }

 private:
  /// What one step showed about the Hessian.
  struct Secant {
    std::vector<double> move, gradient_change;
    double curvature;
  };

  [[nodiscard]] Point evaluate(std::vector<double> x) const;
  [[nodiscard]] std::vector<double> scaled_gradient() const;
  void move_to(Point next);

  Function function_;
  Point current_;
  std::deque<Secant> secants_;
};
