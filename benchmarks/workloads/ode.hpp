// The classical Runge-Kutta method on Lorenz's 1996 model. x is the first state, then the forcing of each site.
#include "common.hpp"

struct Data {
  int sites = 40, steps = 2000;
};

inline Data make_data(const char*) { return {}; }
inline std::vector<double> make_input(const Data& data) { return sample(2 * data.sites, 1, 5); }

template <class T>
void slope(const std::vector<T>& u, const T* forcing, std::vector<T>& out) {
  const int n = static_cast<int>(u.size());
  for (int i = 0; i < n; ++i) out[i] = (u[(i + 1) % n] - u[(i + n - 2) % n]) * u[(i + n - 1) % n] - u[i] + forcing[i];
}

template <class T>
T loss(const T* x, const Data& data) {
  const int n = data.sites;
  const double dt = 1.0 / data.steps;
  std::vector<T> u(x, x + n), trial(n), k1(n), k2(n), k3(n), k4(n);
  for (int step = 0; step < data.steps; ++step) {
    slope(u, x + n, k1);
    for (int i = 0; i < n; ++i) trial[i] = u[i] + 0.5 * dt * k1[i];
    slope(trial, x + n, k2);
    for (int i = 0; i < n; ++i) trial[i] = u[i] + 0.5 * dt * k2[i];
    slope(trial, x + n, k3);
    for (int i = 0; i < n; ++i) trial[i] = u[i] + dt * k3[i];
    slope(trial, x + n, k4);
    for (int i = 0; i < n; ++i) u[i] += dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
  }
  T total = 0;
  for (const T& value : u) total += value * value;
  return total;
}
