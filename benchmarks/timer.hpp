// The best times of several pieces of work, in interleaved rounds.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

template <class Work>
double seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class... Work>
std::array<double, sizeof...(Work)> best_seconds(int rounds, const Work&... work) {
  std::array<double, sizeof...(Work)> best;
  best.fill(HUGE_VAL);
  for (int round = 0; round < rounds; ++round) {
    double* time = best.data();
    ((*time = std::min(*time, seconds(work)), ++time), ...);
  }
  return best;
}
