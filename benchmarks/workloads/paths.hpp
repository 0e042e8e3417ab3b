// The Monte Carlo price of an Asian option. x is the spot, the rate, the skew, and a volatility for each step.
#include <random>

#include "common.hpp"

struct Data {
  int paths = 2000, steps = 64;
  double strike = 1;
};

inline Data make_data(const char*) { return {}; }

inline std::vector<double> make_input(const Data& data) {
  auto x = sample(3 + data.steps, 0.15, 0.3);
  x[0] = 1;
  x[1] = 0.03;
  return x;
}

template <class T>
T loss(const T* x, const Data& data) {
  std::mt19937_64 engine(data.paths);
  std::normal_distribution<double> normal;
  const double dt = 1.0 / data.steps, root_dt = sqrt(dt);
  T total = 0;
  for (int path = 0; path < data.paths; ++path) {
    T price = x[0], sum = 0;
    for (int step = 0; step < data.steps; ++step) {
      const double shock = root_dt * normal(engine);
      const T volatility = x[3 + step] * (1 + x[2] * (1 - price));
      price *= exp((x[1] - 0.5 * volatility * volatility) * dt + volatility * shock);
      sum += price;
    }
    if (sum * dt > data.strike) total += (sum * dt - data.strike) * exp(-x[1]);
  }
  return total / data.paths;
}
