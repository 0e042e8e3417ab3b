// Each path that pays is reversed as soon as it ends.
#pragma once

#include "../workloads/paths.hpp"
#include "common.hpp"

inline double by_hand(const double* x, const Data& data, double* dx) {
  std::mt19937_64 engine(data.paths);
  std::normal_distribution<double> normal;
  const double dt = 1.0 / data.steps;
  const double root_dt = std::sqrt(dt);
  const double weight = std::exp(-x[1]) / data.paths;
  Vector prices(data.steps + 1, x[0]);
  Vector shocks(data.steps);
  double total = 0;
  for (int path = 0; path < data.paths; ++path) {
    double sum = 0;
    for (int step = 0; step < data.steps; ++step) {
      shocks[step] = root_dt * normal(engine);
      const double volatility = x[3 + step] * (1 + (x[2] * (1 - prices[step])));
      sum += prices[step + 1] =
          prices[step] * std::exp(((x[1] - (0.5 * volatility * volatility)) * dt) + (volatility * shocks[step]));
    }
    if (sum * dt <= data.strike) continue;
    total += ((sum * dt) - data.strike) * weight;
    double d_log_price = 0;
    for (int step = data.steps - 1; step >= 0; --step) {
      d_log_price += dt * weight * prices[step + 1];
      const double skewed = 1 + (x[2] * (1 - prices[step]));
      const double d_volatility = d_log_price * (shocks[step] - (x[3 + step] * skewed * dt));
      dx[1] += d_log_price * dt;
      dx[2] += d_volatility * x[3 + step] * (1 - prices[step]);
      dx[3 + step] += d_volatility * skewed;
      d_log_price -= d_volatility * x[3 + step] * x[2] * prices[step];
    }
    dx[0] += d_log_price / x[0];
  }
  dx[1] -= total;
  return total;
}
