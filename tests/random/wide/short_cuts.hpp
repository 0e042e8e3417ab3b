// The feature of programs at special points: their inputs are often 0, 1 or equal, and their code treats those apart.
// Each statement here computes a smooth function, so that differences still give its derivative.
#pragma once

#include "feature.hpp"

namespace random_programs::wide {

/// Every program from this seed on has the feature.
inline constexpr int first_special_seed = 1'000'000;

// clang-format off
inline const Feature short_cuts = {"short_cuts", 1, {
  {"setup", 1, "trial.special = 1 + $small + 4 * $small + 16 * $small + 64 * $small;"},
  {"declaration", 1, "void add_multiple(double s, const double* from, double* to, int n) {"
                     " if (s == 0) return; for (int i = 0; i < n; ++i) to[i] += s * sin(from[i]); }"},
  {"use", 1, "$planted"},
  {"statement", 8, "$planted"},
  {"planted", 1, "{ const double u = $value, v = $value; $skip }"},
  {"skip", 2, "if (u != 0) sum += u * v;"},
  {"skip", 1, "if (u != 0) $place += 0.1 * u * sin($value);"},
  {"skip", 1, "if (u != 0 && v != 0) sum += u * v;"},
  {"skip", 1, "{ const double factor = cos(u) + 0.25 * sin(v); if (factor != 1) $place *= factor; }"},
  {"skip", 1, "if (u != 0) for (int i = 0; i < n; ++i) w[i] += 0.1 * sin(u) * x[i];"},
  {"skip", 1, "for (int i = 0; i < n; ++i) { if (x[i] == 0) continue; sum += x[i] * u; }"},
  {"skip", 1, "add_multiple(0.1 * u, x, $array, n);"},
  {"skip", 1, "sum += u == v ? u : 0.5 * (u + v);"},
  {"skip", 1, "sum += u == 0 ? 1 : cos(u) + sin(u) * v;"},
  {"skip", 1, "sum += u == 1 ? v : u * v;"},
  {"skip", 1, "{ double p = u; for (int i = 0; i < n; ++i) { p *= x[i]; if (p == 0) break; } sum += p; }"},
  {"skip", 1, "sum += std::fmax(u, v) * std::fmin(u, v);"},
  {"skip", 1, "sum += (u > 0 ? u : 0) + std::log1p(std::exp(-std::fabs(u)));"},
  {"skip", 1, "sum += cos(std::sqrt(u * u + v * v));"},
  {"skip", 1, "{ const double r = std::fabs(u - v); sum += (1 + r) * std::exp(-r); }"},
  {"skip", 1, "if (std::fabs(u) > 1e-14) sum += u * v;"},
  {"skip", 1, "sum += std::fabs(u) < 1e-12 ? v : v * std::expm1(u) / u;"},
  {"skip", 1, "{ const double r = std::sqrt(u * u + v * v); if (r > 0) $place += 0.1 * sin(r) * (u / r); }"},
  {"skip", 1, "{ const double e = std::exp(-std::fabs(u)); sum += u >= 0 ? 1 / (1 + e) : e / (1 + e); }"},
}};
// clang-format on

}  // namespace random_programs::wide
