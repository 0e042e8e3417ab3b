// Each point is reversed as soon as it is scored.
#pragma once

#include "../workloads/gmm.hpp"
#include "common.hpp"

/// The prior, and the weights' normaliser: all but the sum over the points.
inline double other_terms(const double* x, const Data& data, const Vector& diagonal, double* dx) {
  const int dim = data.dim;
  const int packed = dim * (dim + 1) / 2;
  const int first = data.components * (1 + dim);
  const double strength = data.prior_gamma * data.prior_gamma;
  for (int c = 0; c < data.components; ++c) {
    const int at = first + (c * packed);
    for (int i = 0; i < dim; ++i)
      dx[at + i] += (strength * diagonal[(c * dim) + i] * diagonal[(c * dim) + i]) - data.prior_m;
    add_multiple(dx + at + dim, strength, x + at + dim, packed - dim);
  }
  Vector weights(data.components);
  const double normaliser = soft_maximum(x, weights.data(), data.components) + (0.5 * dim * std::log(2 * M_PI));
  add_multiple(dx, -data.points, weights.data(), data.components);
  return loss(x, Data{dim, data.components, 0, data.prior_m, data.prior_gamma, {}, {}}) - (data.points * normaliser);
}

inline double by_hand(const double* x, const Data& data, double* dx) {
  const int dim = data.dim;
  const int count = data.components;
  const int packed = dim * (dim + 1) / 2;
  const int first = count * (1 + dim);
  Vector diagonal(count * dim);
  Vector offset(x, x + count);
  for (int i = 0; i < count * dim; ++i) {
    const double logarithm = x[first + (i / dim * packed) + (i % dim)];
    diagonal[i] = std::exp(logarithm);
    offset[i / dim] += logarithm;
  }
  Vector centred(count * dim);
  Vector whitened(count * dim);
  Vector score(count);
  Vector weights(count);
  double total = 0;
  for (int p = 0; p < data.points; ++p) {
    for (int c = 0; c < count; ++c) {
      double* v = &centred[c * dim];
      double* w = &whitened[c * dim];
      for (int i = 0; i < dim; ++i) v[i] = data.samples[(p * dim) + i] - x[count + (c * dim) + i];
      for (int i = 0; i < dim; ++i) w[i] = diagonal[(c * dim) + i] * v[i];
      for (int i = 0, at = first + (c * packed) + dim; i < dim; at += dim - 1 - i++)
        add_multiple(w + i + 1, v[i], x + at, dim - 1 - i);
      score[c] = offset[c] - (0.5 * dot(w, w, dim));
    }
    total += soft_maximum(score.data(), weights.data(), count);
    for (int c = 0; c < count; ++c) {
      const double* v = &centred[c * dim];
      const double* w = &whitened[c * dim];
      dx[c] += weights[c];
      for (int i = 0, at = first + (c * packed) + dim; i < dim; at += dim - 1 - i++) {
        const double own = diagonal[(c * dim) + i] * w[i];
        dx[first + (c * packed) + i] += weights[c] * (1 - (own * v[i]));
        dx[count + (c * dim) + i] += weights[c] * (own + dot(x + at, w + i + 1, dim - 1 - i));
        add_multiple(dx + at, -weights[c] * v[i], w + i + 1, dim - 1 - i);
      }
    }
  }
  return total + other_terms(x, data, diagonal, dx);
}
