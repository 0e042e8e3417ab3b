// Back-propagation through time, from the gates of every step.
#pragma once

#include <numeric>

#include "../workloads/lstm.hpp"
#include "common.hpp"

struct Unit {
  double input, hidden, cell, keep, admit, emit, candidate, squashed;
};

/// `w` points to the unit's first weight. The adjoints of the state come in and go out. Returns that of the input.
inline double reverse_unit(const Unit& unit, const double* w, double* dw, int width, double& d_hidden, double& d_cell) {
  d_cell += d_hidden * unit.emit * (1 - (unit.squashed * unit.squashed));
  const double d_gates[] = {d_cell * unit.cell * unit.keep * (1 - unit.keep),
                            d_cell * unit.candidate * unit.admit * (1 - unit.admit),
                            d_hidden * unit.squashed * unit.emit * (1 - unit.emit),
                            d_cell * unit.admit * (1 - (unit.candidate * unit.candidate))};
  for (int gate = 0; gate < 4; ++gate) {
    dw[gate * width] += d_gates[gate] * (gate % 2 == 0 ? unit.input : unit.hidden);
    dw[(4 + gate) * width] += d_gates[gate];
  }
  d_cell *= unit.keep;
  d_hidden = (d_gates[1] * w[width]) + (d_gates[3] * w[3 * width]);
  return (d_gates[0] * w[0]) + (d_gates[2] * w[2 * width]);
}

inline double by_hand(const double* x, const Data& data, double* dx) {
  const int width = data.width;
  const int units = data.layers * width;
  static std::vector<Unit> tape(data.length * units);
  static Vector seeds(data.length * width);
  Vector hidden(units);
  Vector cell(units);
  double total = 0;
  for (int t = 0; t + 1 < data.length; ++t) {
    for (int k = 0; k < units; ++k) {
      const double* w = x + (k / width * 8 * width) + (k % width);
      Unit& unit = tape[(t * units) + k];
      const double input = k < width ? data.sequence[(t * width) + k] : hidden[k - width];
      unit = {input,
              hidden[k],
              cell[k],
              logistic((input * w[0]) + w[4 * width]),
              logistic((hidden[k] * w[width]) + w[5 * width]),
              logistic((input * w[2 * width]) + w[6 * width]),
              std::tanh((hidden[k] * w[3 * width]) + w[7 * width]),
              0};
      cell[k] = (cell[k] * unit.keep) + (unit.admit * unit.candidate);
      unit.squashed = std::tanh(cell[k]);
      hidden[k] = unit.emit * unit.squashed;
    }
    const double* target = &data.sequence[(t + 1) * width];
    double* seed = &seeds[t * width];
    const double mass = std::accumulate(target, target + width, 0.0);
    total += (mass * soft_maximum(&hidden[units - width], seed, width)) - dot(target, &hidden[units - width], width);
    for (int i = 0; i < width; ++i) seed[i] = ((mass * seed[i]) - target[i]) / data.length;
  }
  Vector d_hidden(units);
  Vector d_cell(units);
  for (int t = data.length - 2; t >= 0; --t) {
    add_multiple(&d_hidden[units - width], 1, &seeds[t * width], width);
    for (int layer = data.layers - 1; layer >= 0; --layer)
      for (int i = 0; i < width; ++i) {
        const int k = (layer * width) + i;
        const int at = (8 * layer * width) + i;
        const double d_input = reverse_unit(tape[(t * units) + k], x + at, dx + at, width, d_hidden[k], d_cell[k]);
        if (layer > 0) d_hidden[k - width] += d_input;
      }
  }
  return total / data.length;
}
