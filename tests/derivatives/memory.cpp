// Pointers, the heap, raw copies and workspaces.
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

#include "../support/check.hpp"

namespace {

double zero_fill_heap(const double* x, int n) {
  auto* work = static_cast<double*>(std::malloc(3 * n * sizeof(double)));
  auto* copy = static_cast<double*>(std::malloc(3 * n * sizeof(double)));
  for (int i = 0; i < 3 * n; ++i) work[i] = 0;
  work[2] = x[0] * x[1];
  for (int i = 0; i < 3 * n; ++i) copy[i] = work[i];
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += copy[i] * x[i];
  std::free(copy);
  std::free(work);
  return sum;
}

[[gnu::noinline]] void fill(const double* x, int count, double* out) {
  for (int i = 0; i < count; ++i) out[i] = std::sin(x[i] * count);
}
double stack_array_in_loop(const double* x, int n) {
  double sum = 0;
  for (int count = 1; count <= n; ++count) {
    double buffer[count];
    fill(x, count, buffer);
    for (int i = 0; i < count; ++i) sum += buffer[i] * buffer[0];
  }
  return sum;
}

// Derivatives pass through a global that the caller gave no adjoint for.
double workspace[64];
double global_workspace(const double* x, int n) {
  for (int i = 0; i < n; ++i) workspace[i] = x[i] * x[(i + 1) % n];
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += workspace[i] * workspace[n - 1 - i];
  return sum;
}

// One pointer refers to constant data in some iterations and to the input in others.
const double table[4] = {0.5, 1.5, 2.5, 3.5};
[[gnu::noinline]] double dot4(const double* a, const double* b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}
double constant_or_active_pointer(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i + 4 <= n; ++i) sum += dot4(x[i] > 0.8 ? table : x + i, x);
  return sum;
}

[[gnu::noinline]] void axpy(double* y, const double* a, const double* x, int n) {
  for (int i = 0; i < n; ++i) y[i] += *a * x[i];
}
double aliased_pointers(const double* x, int n) {
  auto* w = new double[n];
  std::memcpy(w, x, n * sizeof(double));
  axpy(w + 1, w + 3, w, n - 1);
  axpy(w, w, w, n);
  const double y = w[0] + (w[n - 1] * w[4]);
  delete[] w;
  return y;
}

double overlapping_moves(const double* x, int n) {
  auto* w = static_cast<double*>(std::calloc(n + 2, sizeof(double)));
  w[n] = w[n + 1] + w[n] + x[0];
  for (int i = 0; i < n; ++i) w[i] += x[i] * x[i];
  std::memmove(w + 2, w, n * sizeof(double));
  std::memmove(w, w + 3, (n - 4) * sizeof(double));
  std::memset(w + 5, 0, n / 6 * sizeof(double));
  double y = 0;
  for (int i = 0; i < n + 2; ++i) y = (y * 0.5) + (w[i] * x[i % n]);
  std::free(w);
  return y;
}

double regrown(const double* x, int n) {
  double* w = nullptr;
  for (int i = 0; i < n; ++i) {
    auto* longer = static_cast<double*>(std::realloc(w, (i + 1) * sizeof(double)));
    if (!longer) std::abort();
    w = longer;
    w[i] = i == 0 ? x[0] : std::sin(w[i / 2] + x[i]);
  }
  const double y = w[n - 1] * w[2];
  std::free(w);
  return y;
}

struct Node {
  double value;
  Node* next;
};
double linked_list(const double* x, int n) {
  Node* head = nullptr;
  for (int i = 0; i < n; ++i) head = new Node{x[i] * (head ? head->value : 1), head};
  double y = 0;
  while (head) {
    y += std::sin(head->value);
    delete std::exchange(head, head->next);
  }
  return y;
}

double swapped_buffers(const double* x, int n) {
  double a[check::size];
  double b[check::size];
  double* now = a;
  double* next = b;
  std::copy(x, x + n, now);
  for (int step = 0; step < n / 2; ++step) {
    for (int i = 0; i < n; ++i) next[i] = std::sin(now[i] * now[(i + 1) % n]) + 1;
    std::swap(now, next);
  }
  return now[3] * next[5];
}

double rows_of_pointers(const double* x, int n) {
  auto** rows = new double*[n];
  for (int i = 0; i < n; ++i) {
    rows[i] = new double[i + 1]();
    for (int j = 0; j <= i; ++j) rows[i][j] += x[j] * (i > j ? rows[i - 1][j] : 1);
  }
  double y = 0;
  for (int i = 0; i < n; ++i) {
    y += rows[i][i / 2];
    delete[] rows[i];
  }
  delete[] rows;
  return y;
}

double static_workspaces(const double* x, int n) {
  static std::vector<double> kept;
  thread_local double own[4];
  kept.assign(x, x + n);
  kept.push_back(x[0] * x[1]);
  for (int i = 0; i < 4; ++i) own[i] = kept[n - i] * kept[i];
  own[n % 5] = 2;
  return own[0] * own[1] * own[2] * own[3];
}

double byte_arena(const double* x, int n) {
  alignas(16) unsigned char bytes[256];
  auto* singles = new (bytes) float[4];

  const std::uintptr_t aligned = (reinterpret_cast<std::uintptr_t>(bytes + n + 5) + 15) & ~std::uintptr_t{15};
  auto* doubles = reinterpret_cast<double*>(aligned);  // NOLINT(performance-no-int-to-ptr): aligning by hand
  for (int i = 0; i < n; ++i) doubles[i] = x[i] * x[0];
  for (int i = 0; i < n / 3; ++i) singles[i] = static_cast<float>(doubles[i]);
  return doubles[n - 1] * singles[n / 6];
}

double carried_in_integers(const double* x, int n) {
  std::vector<std::uint64_t> words(n);
  std::memcpy(words.data(), x, n * sizeof(double));
  std::reverse(words.begin(), words.end());
  words[n / 2] = 0;
  double back[check::size];
  std::memcpy(back, words.data(), n * sizeof(double));
  return (back[0] * back[3]) + back[6];
}

double large_local(const double* x, int n) {
  double table[5000];
  for (int i = 0; i < 5000; ++i) table[i] = x[i % n] * i;
  return table[n] * table[4999];
}

void exchanged_with_output(const double* x, double* y, int n) {
  double carried = 0.5;
  for (int i = 0; i < n; ++i) {
    y[i] = x[i] * std::sin(carried);
    std::swap(y[0], carried);
  }
  y[1] += carried;
}

}  // namespace

int main() {
  CHECK_ARGUMENTS(exchanged_with_output, check::point, check::point, 3);
  CHECK_MODES(zero_fill_heap);
  CHECK_MODES(stack_array_in_loop);
  CHECK_MODES(global_workspace);
  CHECK_MODES(constant_or_active_pointer);
  CHECK_MODES(aliased_pointers);
  CHECK_MODES(overlapping_moves);
  CHECK_MODES(regrown);
  CHECK_MODES(linked_list);
  CHECK_MODES(swapped_buffers);
  CHECK_MODES(rows_of_pointers);
  CHECK_MODES(static_workspaces);
  CHECK_MODES_IN_FLOAT(byte_arena);
  CHECK_MODES(carried_in_integers);
  CHECK_MODES(large_local);
  return check::failures;
}
