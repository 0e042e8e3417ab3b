// Checks Ebb's gradient of a kernel against a hand-written adjoint kernel, and times both.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ebb/cuda.hpp>
#include <limits>

#include "operand.hpp"

/// With `--small` a program uses a size that the emulator can run, and does not time.
struct Options {
  Options(int count, char** arguments) : is_small(count == 2 && std::strcmp(arguments[1], "--small") == 0) {
    if (count > 1 && !is_small) {
      std::printf("usage: %s [--small]\n", arguments[0]);
      std::exit(2);
    }
    int devices = 0;
    constexpr int no_gpu = 77;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) std::exit(no_gpu);
  }

  bool is_small;
};

inline unsigned blocks_for(int size, int block) { return (size + block - 1) / block; }

/// Sums come in different orders, so each array is compared on the scale of its largest number.
template <class Real>
bool agree(const std::vector<std::vector<Real>>& got, const std::vector<std::vector<Real>>& expected,
           const char* what) {
  const Real tolerance = std::sqrt(std::numeric_limits<Real>::epsilon());
  for (std::size_t array = 0; array < got.size(); ++array) {
    Real scale = 0;
    for (const Real number : expected[array]) scale = std::max(scale, std::abs(number));
    for (std::size_t i = 0; i < got[array].size(); ++i)
      if (!(std::abs(got[array][i] - expected[array][i]) <= tolerance * scale)) {
        std::printf("%s: number %zu of argument %zu is %.17g, expected %.17g\n", what, i, array, got[array][i],
                    expected[array][i]);
        return false;
      }
  }
  return true;
}

/// The best of several launches, each from the same start.
template <class Launch, class Reset>
float milliseconds_for(const Launch& launch, const Reset& reset) {
  constexpr int rounds = 20;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  require(cudaEventCreate(&start));
  require(cudaEventCreate(&end));
  float best = INFINITY;
  for (int round = 0; round < rounds; ++round) {
    reset();
    require(cudaEventRecord(start));
    launch();
    require(cudaEventRecord(end));
    require(cudaEventSynchronize(end));
    float taken = 0;
    require(cudaEventElapsedTime(&taken, start, end));
    best = std::min(best, taken);
  }
  require(cudaEventDestroy(start));
  require(cudaEventDestroy(end));
  return best;
}

template <auto Kernel, class... Arguments>
void launch_gradient(dim3 grid, dim3 block, Arguments... arguments) {
  ebb::gradient(Kernel).launch({grid, block}, arguments...);
}

/// `Plain` takes the arrays and then the size, and `ByHand` also the arrays' adjoints. Returns the program's status.
template <auto Plain, auto ByHand, class Real, class... Elements>
int compare(const char* name, Options options, dim3 grid, dim3 block, int size,
            const Operand<Real, Elements>&... arrays) {
  const auto plain = [&] { Plain<<<grid, block>>>(arrays.values()..., size); };
  const auto by_hand = [&] { ByHand<<<grid, block>>>(arrays.values()..., size, arrays.adjoints()...); };
  const auto by_ebb = [&] {
    launch_gradient<Plain>(grid, block, arrays.values()..., size, arrays.adjoints()..., nullptr);
  };
  const auto reset = [&] { (arrays.reset(), ...); };

  struct Outcome {
    std::vector<std::vector<Real>> values;
    std::vector<std::vector<Real>> adjoints;
  };
  const auto outcome_of = [&](const auto& launch) {
    reset();
    launch();
    require(cudaGetLastError());
    return Outcome{{arrays.fetch(arrays.values())...}, {arrays.fetch(arrays.adjoints())...}};
  };
  const Outcome of_plain = outcome_of(plain);
  const Outcome of_hand = outcome_of(by_hand);
  const Outcome of_ebb = outcome_of(by_ebb);
  if (!agree(of_hand.values, of_plain.values, "the hand-written values") ||
      !agree(of_ebb.values, of_plain.values, "Ebb's values") ||
      !agree(of_ebb.adjoints, of_hand.adjoints, "Ebb's adjoints"))
    return 1;
  if (options.is_small) return 0;

  const float plain_time = milliseconds_for(plain, reset);
  const float hand_time = milliseconds_for(by_hand, reset);
  const float ebb_time = milliseconds_for(by_ebb, reset);
  std::printf("%s of size %d: plain %.3f ms, by hand %.3f ms (%.2f plain), Ebb %.3f ms (%.2f plain, %.2f by hand)\n",
              name, size, plain_time, hand_time, hand_time / plain_time, ebb_time, ebb_time / plain_time,
              ebb_time / hand_time);
  return 0;
}
