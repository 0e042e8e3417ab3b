// An array on the device, with its adjoint.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

inline void require(cudaError_t status, int line = __builtin_LINE(), const char* file = __builtin_FILE_NAME()) {
  if (status == cudaSuccess) return;
  std::printf("%s:%d: %s\n", file, line, cudaGetErrorString(status));
  std::exit(1);
}

/// Its elements consist of `Real`s. They start random, so a kernel that overwrites where it should add is found out.
template <class Real, class Element = Real>
class Operand {
 public:
  Operand(std::size_t count, unsigned seed) : numbers_(count * sizeof(Element) / sizeof(Real)) {
    std::vector<Real> start(numbers_);
    std::mt19937 random(seed);
    std::uniform_real_distribution<Real> uniform(0.1, 1);
    for (Part* part : {&values_, &adjoints_}) {
      for (Real& number : start) number = uniform(random);
      require(cudaMalloc(&part->current, bytes()));
      require(cudaMalloc(&part->initial, bytes()));
      require(cudaMemcpy(part->initial, start.data(), bytes(), cudaMemcpyHostToDevice));
    }
  }
  Operand(const Operand&) = delete;
  Operand& operator=(const Operand&) = delete;
  ~Operand() {
    for (Element* array : {values_.current, values_.initial, adjoints_.current, adjoints_.initial}) cudaFree(array);
  }

  [[nodiscard]] Element* values() const { return values_.current; }
  [[nodiscard]] Element* adjoints() const { return adjoints_.current; }

  void reset() const {
    for (const Part* part : {&values_, &adjoints_})
      require(cudaMemcpyAsync(part->current, part->initial, bytes(), cudaMemcpyDeviceToDevice));
  }

  /// `array` is the values or the adjoints.
  [[nodiscard]] std::vector<Real> fetch(const Element* array) const {
    std::vector<Real> numbers(numbers_);
    require(cudaMemcpy(numbers.data(), array, bytes(), cudaMemcpyDeviceToHost));
    return numbers;
  }

 private:
  struct Part {
    Element* current = nullptr;
    Element* initial = nullptr;
  };

  [[nodiscard]] std::size_t bytes() const { return numbers_ * sizeof(Real); }

  std::size_t numbers_;
  Part values_;
  Part adjoints_;
};
