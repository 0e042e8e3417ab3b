// How much a gradient takes from the heap. The arena's chunks are its only over-aligned allocations.
#include <cstdlib>
#include <new>
#include <vector>

#include "../support/check.hpp"

namespace {

std::size_t chunk_bytes = 0;

double small(double a, double b) { return (std::sin(a) * b) + (a / b); }

double sum_with_scratch(const double* x, int n, int terms) {
  std::vector<double> scratch(n);
  double total = 0;
  for (int term = 0; term < terms; ++term) {
    for (int i = 0; i < n; ++i) scratch[i] = std::exp(x[i] / (term + 1));
    for (int i = 0; i < n; ++i)
      for (int j = i + 1; j < n; ++j) scratch[j] += 0.01 * scratch[i] * x[j];
    total += std::log(scratch[n - 1]);
  }
  return total / terms;
}

double sum_with_iterators(const double* x, int n, int terms) {
  std::vector<double> scratch(n);
  auto* copy = new double[n];
  double total = 0;
  for (int term = 0; term < terms; ++term) {
    std::copy(x, x + n, copy);
    copy[term % n] *= copy[0];
    for (std::size_t i = 0; i < scratch.size(); ++i) scratch[i] = std::sin(copy[i]);
    for (const double entry : scratch) total -= entry * entry;
  }
  delete[] copy;
  return total;
}

double recurrence(double x, int steps) {
  for (int i = 0; i < steps; ++i) x = std::sin(x);
  return x;
}

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  chunk_bytes += bytes;
  return std::aligned_alloc(static_cast<std::size_t>(alignment), bytes);
}

void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }

int main() {
  check::Vector dx{};
  ebb::gradient(small)(1, 2, dx.data(), nullptr);
  check::that(chunk_bytes == 0, "a function without loops touches no arena");
  ebb::gradient(sum_with_scratch)(check::point.data(), check::size, 10000, dx.data(), nullptr, nullptr);
  ebb::gradient(sum_with_iterators)(check::point.data(), check::size, 10000, dx.data(), nullptr, nullptr);
  check::that(chunk_bytes > 0 && chunk_bytes < 20000, "a sum keeps one term at a time");
  ebb::gradient(recurrence)(1, 100000, dx.data(), nullptr);
  const std::size_t after_first_call = chunk_bytes;
  ebb::gradient(recurrence)(1, 100000, dx.data(), nullptr);
  check::that(after_first_call > 100000 && chunk_bytes == after_first_call, "a second call reuses the arena");
  check::that(ebb::release_memory() == chunk_bytes && ebb::release_memory() == 0, "the arena is given back");

  constexpr std::size_t limit = 4'000'000;
  ebb::memory_limit(limit);
  chunk_bytes = 0;
  ebb::gradient(recurrence)(1, 3'000'000, dx.data(), nullptr);
  const std::size_t checkpointed = chunk_bytes;
  ebb::gradient(recurrence)(1, 3'000'000, dx.data(), nullptr);
  check::that(checkpointed < limit && chunk_bytes == checkpointed, "checkpoints keep to the limit, and are reused");
  return check::failures;
}
