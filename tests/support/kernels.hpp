// Compares the derivatives of a kernel with finite differences, and with each other.
#pragma once

#include <cstdlib>
#include <ebb/cuda.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "expect.hpp"

namespace check {

inline void needs_gpu() {
  int devices = 0;
  constexpr int no_gpu = 77;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) std::exit(no_gpu);
}

inline void succeeds(cudaError_t status, int line = __builtin_LINE()) {
  that(status == cudaSuccess, cudaGetErrorString(status), line);
}

template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : size_(values.size()) {
    succeeds(cudaMalloc(&data_, size_ * sizeof(T)));
    succeeds(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  OnDevice(std::initializer_list<T> values) : OnDevice(std::vector<T>(values)) {}
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice() { cudaFree(data_); }

  operator T*() const { return data_; }

  [[nodiscard]] std::vector<T> fetch() const {
    std::vector<T> values(size_);
    succeeds(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

template <class T>
std::vector<T> sample(std::size_t size, unsigned seed, T low = 0.25, T high = 1.25) {
  std::mt19937 engine(seed);
  std::vector<T> values(size);
  for (T& value : values) value = std::uniform_real_distribution<T>(low, high)(engine);
  return values;
}

template <class T>
double dot(const std::vector<T>& a, const std::vector<T>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), std::multiplies<double>());
}

template <class T>
void all_near(const std::vector<T>& got, const std::vector<T>& expected, const char* what, double tolerance,
              int line = __builtin_LINE()) {
  const auto differs = std::mismatch(got.begin(), got.end(), expected.begin(),
                                     [&](T a, T b) { return std::fabs(a - b) <= tolerance * (1 + std::fabs(b)); });
  if (differs.first != got.end()) near(*differs.first, *differs.second, what, tolerance, line);
}

/// Two arrays of the same size. If they share an allocation, a derivative must not assume that they are apart.
template <class T>
class Pair {
 public:
  Pair(const std::vector<T>& both, bool is_together)
      : half_(both.size() / 2),
        first_(both),
        second_(std::vector<T>(both.begin() + half_, both.end())),
        is_together_(is_together) {}

  [[nodiscard]] T* x() const { return first_; }
  [[nodiscard]] T* y() const { return is_together_ ? x() + half_ : static_cast<T*>(second_); }

  [[nodiscard]] std::vector<T> fetch() const {
    std::vector<T> both = first_.fetch();
    if (!is_together_) std::copy_n(second_.fetch().begin(), half_, both.begin() + half_);
    return both;
  }

 private:
  std::size_t half_;
  OnDevice<T> first_;
  OnDevice<T> second_;
  bool is_together_;
};

/// The kernel maps the arrays (x, y) to new ones. It is told `n`, and each array has `size` numbers.
template <auto Kernel, class T = double>
void kernel(const char* name, ebb::Launch shape, int n, std::size_t size = 0, int line = __builtin_LINE()) {
  constexpr bool is_double = std::is_same_v<T, double>;
  constexpr double rounding = is_double ? 1e-11 : 2e-4;
  constexpr T step = is_double ? 0x1p-20 : 0x1p-8;
  size = 2 * std::max<std::size_t>(size, n);
  const std::vector<T> point = sample<T>(size, 1);
  const std::vector<T> direction = sample<T>(size, 2, -1, 1);
  std::vector<T> seed = sample<T>(size, 3, -1, 1);
  const auto plain = [&](T distance) {
    std::vector<T> moved = point;
    for (std::size_t i = 0; i < size; ++i) moved[i] += distance * direction[i];
    const Pair<T> values(moved, false);
    Kernel<<<shape.grid, shape.block, shape.shared_bytes>>>(values.x(), values.y(), n);
    return values.fetch();
  };
  const std::vector<T> result = plain(0);
  std::vector<T> slopes = plain(step);
  const std::vector<T> below = plain(-step);
  for (std::size_t i = 0; i < size; ++i) slopes[i] = (slopes[i] - below[i]) / (2 * step);

  const Pair<T> values(point, false);
  const Pair<T> tangents(direction, false);
  ebb::jvp(Kernel).launch(shape, values.x(), values.y(), n, tangents.x(), tangents.y(), nullptr);
  all_near(values.fetch(), result, name, rounding, line);
  all_near(tangents.fetch(), slopes, name, is_double ? 1e-6 : 5e-3, line);

  // seed . (J direction) = (J' seed) . direction
  const double expected = dot(seed, tangents.fetch());
  for (const bool is_together : {false, true}) {
    const Pair<T> arrays(point, is_together);
    const Pair<T> adjoints(seed, is_together);
    ebb::gradient(Kernel).launch(shape, arrays.x(), arrays.y(), n, adjoints.x(), adjoints.y(), nullptr);
    all_near(arrays.fetch(), result, name, rounding, line);
    near(dot(adjoints.fetch(), direction), expected, name, rounding, line);

    const Pair<T> later(seed, is_together);
    const auto record = [&] {  // the context outlives the arrays
      const Pair<T> temporary(point, is_together);
      auto context =
          ebb::split(Kernel).primal.launch(shape, temporary.x(), temporary.y(), n, later.x(), later.y(), nullptr);
      all_near(temporary.fetch(), result, name, rounding, line);
      return context;
    };
    record().propagate();
    all_near(later.fetch(), adjoints.fetch(), name, rounding, line);
  }
}

}  // namespace check

/// The arguments after the kernel are those of check::kernel.
#define CHECK_KERNEL(f, ...) check::kernel<f>(#f, __VA_ARGS__)
#define CHECK_KERNEL_IN_FLOAT(f, ...) check::kernel<f, float>(#f, __VA_ARGS__)
