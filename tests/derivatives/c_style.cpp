// Code as C programmers write it.
#include <alloca.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "../support/check.hpp"

using Integrand = double (*)(double, void*);

struct Function {
  Integrand evaluate;
  void* parameters;
};

[[gnu::noinline]] double midpoint_rule(const Function* f, double from, double to) {
  double sum = 0;
  for (int i = 0; i < 8; ++i) sum += f->evaluate(from + ((to - from) * (i + 0.5) / 8), f->parameters);
  return sum * (to - from) / 8;
}

struct Wave {
  int harmonics;
  double frequency;
};
double wave(double t, void* parameters) {
  const auto* own = static_cast<Wave*>(parameters);
  return std::sin(own->harmonics * own->frequency * t);
}
double line(double t, void* parameters) { return t * static_cast<double*>(parameters)[1]; }

double callbacks(const double* x, int) {
  Wave shape{2, x[0]};
  double coefficients[] = {x[1], x[2] * x[3]};
  const Function table[] = {{wave, &shape}, {line, coefficients}};
  return midpoint_rule(&table[0], x[4], x[5]) * midpoint_rule(&table[1], 0, x[6]);
}

struct Array {
  void* data;
  std::size_t count, capacity, element_size;
};
void* append(Array* array, const void* element) {
  if (array->count == array->capacity) {
    array->capacity = (2 * array->capacity) + 1;
    void* larger = std::realloc(array->data, array->capacity * array->element_size);
    if (!larger) std::abort();
    array->data = larger;
  }
  return std::memcpy(static_cast<char*>(array->data) + (array->count++ * array->element_size), element,
                     array->element_size);
}

struct Sample {
  float weight;
  int label;
  double value;
};

double generic_arrays(const double* x, int n) {
  Array numbers{nullptr, 0, 0, sizeof(double)};
  Array samples{nullptr, 0, 0, sizeof(Sample)};
  for (int i = 0; i < n; ++i) {
    const Sample sample{0.5F, i, *static_cast<double*>(append(&numbers, &x[i])) * x[0]};
    append(&samples, &sample);
  }
  auto* all = static_cast<Sample*>(samples.data);
  std::memmove(all, all + 2, 5 * sizeof *all);
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += all[i].weight * all[i].label * all[i].value * static_cast<double*>(numbers.data)[i];
  std::free(numbers.data);
  std::free(samples.data);
  return sum;
}

struct Pool {
  alignas(16) unsigned char bytes[1024];
  std::size_t used = 0;

  template <class T>
  T* make(const T& value) {
    used = (used + alignof(T) - 1) & ~(alignof(T) - 1);
    T* made = new (bytes + used) T(value);
    used += sizeof(T);
    return made;
  }
};

struct Link {
  const Link* next;
  double value;
};

double arenas(const double* x, int n) {
  Pool pool;
  double total = 0;
  for (int round = 1; round <= 2; ++round) {
    pool.used = 0;
    const Link* head = nullptr;
    const int* factor = pool.make(round);
    if (round == 2) pool.make(7L);
    for (int i = 0; i < n; ++i) head = pool.make(Link{head, x[i] * *pool.make(x[n - 1 - i])});
    for (; head; head = head->next) total += std::sin(head->value * *factor);
  }
  return total;
}

struct Value {
  enum { real, whole, pair } kind;
  union {
    double number;
    long count;
    struct {
      float first, second;
    } both;
  };
};

double tagged_unions(const double* x, int n) {
  Value stack[check::size];
  for (int i = 0; i < n; ++i) {
    stack[i].kind = i % 3 == 0 ? Value::whole : Value::real;
    if (stack[i].kind == Value::real) {
      stack[i].number = x[i] * x[0];
    } else {
      stack[i].count = i + 1;
    }
  }
  const Value first = stack[1];
  stack[1] = stack[3];
  stack[3] = first;
  double product = 1;
  for (int i = 0; i < n; ++i) product *= stack[i].kind == Value::real ? stack[i].number : stack[i].count / 4.0;
  return product;
}

struct [[gnu::packed]] Packet {
  char kind;
  double value;
  short count;
  double other;
};

double packed_records(const double* x, int n) {
  Packet packets[check::size];
  for (int i = 0; i < n; ++i) packets[i] = {'a', x[i], static_cast<short>(i), x[i] * x[1]};
  unsigned char wire[sizeof packets];
  std::memcpy(wire, packets, sizeof packets);
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    Packet packet;
    std::memcpy(&packet, wire + (i * sizeof packet), sizeof packet);
    sum += packet.value * packet.count * packet.other;
  }
  return sum;
}

struct Polynomial {
  int degree;
  double coefficients[1];
};

double trailing_array(const double* x, int n) {
  auto* polynomial = static_cast<Polynomial*>(alloca(sizeof(Polynomial) + (n * sizeof(double))));
  polynomial->degree = n - 1;
  std::memcpy(polynomial->coefficients, x, n * sizeof *x);
  double sum = 0;
  for (int power = polynomial->degree; power >= 0; --power) sum = (sum * x[1]) + polynomial->coefficients[power];
  return sum;
}

double variable_lengths(const double* x, int n) {
  double sum = 0;
  for (int size = 1; size < 4; ++size) {
    double grid[size][n];
    for (int i = 0; i < size; ++i)
      for (int j = 0; j < n; ++j) grid[i][j] = x[j] * (i > 0 ? grid[i - 1][(j + 5) % n] : 1);
    sum += grid[size - 1][n - 1];
  }
  return sum;
}

double* workspace(int n) {
  static thread_local double* storage = nullptr;
  static thread_local double own[check::size];
  if (!storage && n <= check::size) storage = own;
  return storage;
}

double static_workspaces(const double* x, int n) {
  static double cache[2];
  double* work = workspace(n);
  for (int i = 0; i < n; ++i) work[i] = x[i] * x[0];
  cache[0] = work[3] * work[4];
  for (int i = 0; i < n; ++i) work[i] = std::sin(work[i] * cache[0]);
  return work[2] * work[n - 1] * cache[0];
}

double rows_of_pointers(const double* x, int n) {
  auto** rows = static_cast<double**>(std::calloc(3, sizeof(double*)));
  for (int i = 0; i < 3; ++i) {
    // NOLINTNEXTLINE(bugprone-misplaced-pointer-arithmetic-in-alloc): the idiom is under test
    rows[i] = static_cast<double*>(std::malloc(n * sizeof(double))) - 1;  // indices start at one
    for (int j = 1; j <= n; ++j) rows[i][j] = x[j - 1] * x[i];
  }
  std::swap(rows[0], rows[2]);
  const double result = rows[0][1] * rows[1][n] / rows[2][5];
  for (int i = 0; i < 3; ++i) std::free(rows[i] + 1);
  std::free(static_cast<void*>(rows));
  return result;
}

int by_number(const void* a, const void* b) {
  const double first = *static_cast<const double*>(a);
  const double second = *static_cast<const double*>(b);
  return (first > second) - (first < second);
}
int by_label(const void* a, const void* b) {
  return static_cast<const Sample*>(a)->label - static_cast<const Sample*>(b)->label;
}

double sorting(const double* x, int n) {
  double values[check::size];
  Sample samples[check::size];
  for (int i = 0; i < n; ++i) samples[i] = {1, (5 * i) % n, values[i] = x[i] * x[1]};
  std::qsort(values, n, sizeof *values, by_number);
  std::qsort(samples, n, sizeof *samples, by_label);
  const Sample key{0, 7, 0};
  double sum = static_cast<const Sample*>(std::bsearch(&key, samples, n, sizeof key, by_label))->value;
  for (int i = 0; i < n; ++i) sum += i * values[i] * samples[i].value;
  return sum;
}

double flat_matrix(const double* x, int n) {
  struct {
    double entries[3][4];
    double last;
  } matrix{};
  double* flat = &matrix.entries[0][0];
  for (int i = 0; i < n; ++i) flat[i] = x[i] * x[2];
  matrix.last = matrix.entries[2][n / 4];
  return matrix.last * matrix.entries[n / 12][1];
}

int main() {
  CHECK_MODES(callbacks);
  CHECK_MODES(generic_arrays);
  CHECK_MODES(arenas);
  CHECK_MODES(tagged_unions);
  CHECK_MODES(packed_records);
  CHECK_MODES(trailing_array);
  CHECK_MODES(variable_lengths);
  CHECK_MODES(static_workspaces);
  CHECK_MODES(rows_of_pointers);
  CHECK_MODES(sorting);
  CHECK_MODES(flat_matrix);
  return check::failures;
}
