// Each observation is reversed as soon as it is projected.
#pragma once

#include <array>

#include "../workloads/bundle.hpp"
#include "common.hpp"

using Triple = std::array<double, 3>;

inline double inner(const Triple& a, const Triple& b) { return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]); }

inline Triple cross(const Triple& a, const Triple& b) {
  return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]), (a[0] * b[1]) - (a[1] * b[0])};
}

inline double observe(const double* camera, const Triple& point, const double* pixel, double* d_camera,
                      double* d_point) {
  const double angle = std::sqrt((camera[0] * camera[0]) + (camera[1] * camera[1]) + (camera[2] * camera[2]));
  const double c = std::cos(angle);
  const double s = std::sin(angle);
  const double per_angle = 1 / angle;
  const Triple axis{camera[0] * per_angle, camera[1] * per_angle, camera[2] * per_angle};
  const Triple turned = cross(axis, point);
  const double along = inner(axis, point);
  Triple seen;
  for (int i = 0; i < 3; ++i) seen[i] = (point[i] * c) + (turned[i] * s) + (axis[i] * along * (1 - c)) + camera[3 + i];
  const double per_depth = 1 / seen[2];
  const double u = seen[0] * per_depth;
  const double v = seen[1] * per_depth;
  const double radius = (u * u) + (v * v);
  const double distortion = 1 + (radius * (camera[7] + (camera[8] * radius)));
  const double scale = camera[6] * distortion;
  const double error[] = {(scale * u) - pixel[0], (scale * v) - pixel[1]};

  const double d_scale = 2 * ((error[0] * u) + (error[1] * v));
  d_camera[6] += d_scale * distortion;
  d_camera[7] += d_scale * camera[6] * radius;
  d_camera[8] += d_scale * camera[6] * radius * radius;
  const double d_radius = d_scale * camera[6] * (camera[7] + (2 * camera[8] * radius));
  const double d_u = 2 * ((error[0] * scale) + (d_radius * u)) * per_depth;
  const double d_v = 2 * ((error[1] * scale) + (d_radius * v)) * per_depth;
  const Triple d_seen{d_u, d_v, -((d_u * u) + (d_v * v))};
  const double on_axis = inner(d_seen, axis);
  const Triple about_axis = cross(d_seen, axis);
  const Triple about_point = cross(point, d_seen);
  Triple d_axis;
  for (int i = 0; i < 3; ++i)
    d_axis[i] = (about_point[i] * s) + ((1 - c) * ((d_seen[i] * along) + (on_axis * point[i])));
  const double d_angle = (c * inner(d_seen, turned)) + (s * ((on_axis * along) - inner(d_seen, point))) -
                         (inner(d_axis, axis) * per_angle);
  for (int i = 0; i < 3; ++i) {
    d_camera[i] += (d_axis[i] * per_angle) + (d_angle * axis[i]);
    d_camera[3 + i] += d_seen[i];
    d_point[i] += (d_seen[i] * c) + (about_axis[i] * s) + (on_axis * (1 - c) * axis[i]);
  }
  return (error[0] * error[0]) + (error[1] * error[1]);
}

inline double by_hand(const double* x, const Data& data, double* dx) {
  double total = 0;
  for (int o = 0; o < data.observations; ++o) {
    const int camera = 9 * data.camera[o];
    const int point = (9 * data.cameras) + (3 * data.point[o]);
    total += observe(x + camera, {x[point], x[point + 1], x[point + 2]}, &data.pixels[2 * o], dx + camera, dx + point);
  }
  return total;
}
