// Supports the derivatives of FFTW's transforms. It reads what the user's plan computes, and applies that transform or
// its transpose with a new plan.
#include <complex>
#include <cstring>
#include <ebb/detail/maths/transforms.hpp>
#include <mutex>

namespace ebb::detail {

// These symbols are weak, since most programs have no FFTW, or only one of its precisions.
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): FFTW's names
#define EBB_DECLARE_FFTW(prefix, T)                                                                                    \
  extern "C" {                                                                                                         \
  [[gnu::weak]] void* prefix##_plan_many_dft(int, const int*, int, T*, const int*, int, int, T*, const int*, int, int, \
                                             int, unsigned);                                                           \
  [[gnu::weak]] void* prefix##_plan_many_r2r(int, const int*, int, T*, const int*, int, int, T*, const int*, int, int, \
                                             const int*, unsigned);                                                    \
  [[gnu::weak]] void prefix##_execute(void*);                                                                          \
  [[gnu::weak]] void prefix##_destroy_plan(void*);                                                                     \
  [[gnu::weak]] extern const char prefix##_version[];                                                                  \
  }                                                                                                                    \
  inline auto fftw_for(T /*precision*/) {                                                                              \
    return std::tuple(&prefix##_plan_many_dft, &prefix##_plan_many_r2r, &prefix##_execute, &prefix##_destroy_plan,     \
                      static_cast<const char*>(prefix##_version));                                                     \
  }
EBB_DECLARE_FFTW(fftw, double)
EBB_DECLARE_FFTW(fftwf, float)
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

namespace {

using Kind = Transform::Kind;
using Index = std::ptrdiff_t;

// FFTW has no function that tells what a plan does. So the structs below copy its private layouts, which are the same
// in all versions 3.3.x.

struct Dimension {
  Index size;
  Index steps[2];  ///< The strides in the input and in the output.
};

struct Tensor {
  int rank;
  Dimension first;

  [[nodiscard]] std::vector<Dimension> dimensions() const { return {&first, &first + rank}; }
};

struct Problem {
  enum Family : std::uint8_t { complex = 1, real = 2, half_complex = 3 };

  const int* family;
  const Tensor* sizes;
  const Tensor* batch;

  /// The contents depend on the family:
  /// - complex: the real and imaginary inputs, then the real and imaginary outputs;
  /// - half-complex: the even and odd real numbers, the real and imaginary parts, then the direction;
  /// - real: the input, the output, then a kind for each dimension.
  std::uintptr_t arrays[2];

  [[nodiscard]] std::uintptr_t array(int index) const { return (&arrays[0])[index] & ~std::uintptr_t{3}; }
  [[nodiscard]] const int* kinds(int array_count) const {
    return reinterpret_cast<const int*>(&arrays[0] + array_count);
  }
};

struct Plan {
  const void* steps;
  const Problem* problem;
};

/// FFTW's public numbers for the real transforms. Its internal numbers leave a gap after each of the first two.
enum RealKind : std::uint8_t {
  r2hc,
  hc2r,
  dht,
  redft00,
  redft01,
  redft10,
  redft11,
  rodft00,
  rodft01,
  rodft10,
  rodft11
};

int public_kind(int own) { return own < 8 ? own / 4 : own - 6; }

/// Appends the offset of every number in the input (side 0) or the output (side 1), with the last dimension running
/// fastest. `parts` are the offsets of the numbers within one entry.
void list_places(const std::vector<Dimension>& dimensions, std::size_t depth, int side, Index start,
                 const std::vector<Index>& parts, Index*& places) {
  if (depth == dimensions.size()) {
    for (const Index part : parts) *places++ = start + part;
    return;
  }
  for (Index i = 0; i < dimensions[depth].size; ++i)
    list_places(dimensions, depth + 1, side, start + (i * dimensions[depth].steps[side]), parts, places);
}

Index volume_of(const Transform& transform) {
  Index volume = 1;
  for (int axis = 0; axis < transform.rank; ++axis) volume *= transform.sizes[axis];
  return volume;
}

/// FFTW's planner is not thread-safe.
std::mutex planner;

template <class T>
void execute_in_place(const Transform& transform, const int* real_kinds, int sign, T* data) {
  constexpr unsigned estimate = 1U << 6U;
  const auto [plan_complex, plan_real, execute, destroy, version] = fftw_for(T());
  const auto batch = static_cast<int>(transform.batch);
  const auto volume = static_cast<int>(volume_of(transform));
  std::unique_lock lock(planner);
  void* plan = real_kinds ? plan_real(transform.rank, transform.sizes, batch, data, nullptr, 1, volume, data, nullptr,
                                      1, volume, real_kinds, estimate)
                          : plan_complex(transform.rank, transform.sizes, batch, data, nullptr, 1, volume, data,
                                         nullptr, 1, volume, sign, estimate);
  lock.unlock();
  execute(plan);
  lock.lock();
  destroy(plan);
}

/// The transpose of a real transform F is D2 G D1, where G is another real transform and D1 and D2 are diagonal. This
/// returns entry i of D1, or of D2 if `is_after`.
double transposition_weight(int kind, Index i, Index size, bool is_after) {
  const bool is_real_term = i == 0 || 2 * i == size;
  const bool is_end = i == 0 || i == size - 1;
  switch (kind) {
    case r2hc:
      return is_after || is_real_term ? 1 : 0.5;
    case hc2r:
      return !is_after || is_real_term ? 1 : 2;
    case redft00:
      return is_end ? (is_after ? 0.5 : 2) : 1;
    case redft10:
    case rodft10:
      return !is_after && i == (kind == redft10 ? 0 : size - 1) ? 2 : 1;
    case redft01:
    case rodft01:
      return is_after && i == (kind == redft01 ? 0 : size - 1) ? 0.5 : 1;
    default:
      return 1;
  }
}

template <class T>
void add_real_transform(const Transform& transform, bool is_transposed, const T* x, T* y) {
  constexpr int transposes[] = {hc2r,    r2hc,    dht,     redft00, redft10, redft01,
                                redft11, rodft00, rodft10, rodft01, rodft11};
  std::vector<T> data(x, x + transform.inputs);
  const auto weigh = [&](bool is_after) {
    Index inner = 1;
    for (int axis = transform.rank - 1; is_transposed && axis >= 0; inner *= transform.sizes[axis--])
      for (Index k = 0; k < transform.inputs; ++k)
        data[k] *= transposition_weight(transform.real_kinds[axis], k / inner % transform.sizes[axis],
                                        transform.sizes[axis], is_after);
  };
  int kinds[Transform::most_dimensions] = {};
  for (int axis = 0; axis < transform.rank; ++axis)
    kinds[axis] = is_transposed ? transposes[transform.real_kinds[axis]] : transform.real_kinds[axis];
  weigh(false);
  execute_in_place(transform, kinds, 0, data.data());
  weigh(true);
  for (Index k = 0; k < transform.outputs; ++k) y[k] += data[k];
}

/// A real-to-complex transform is computed as a complex one that keeps half of each line. In the complex-to-real
/// direction, an entry in the middle of a line also stands for its conjugate, and so has weight two.
template <class T>
void add_complex_transform(const Transform& transform, bool is_transposed, const T* x, T* y) {
  const Index line = transform.rank == 0 ? 1 : transform.sizes[transform.rank - 1];
  const Index count = transform.batch * volume_of(transform);
  const bool goes_back = (transform.kind == Kind::complex_to_real) != is_transposed;
  std::vector<T> data(2 * count);
  // Calls `use(position, number, weight)` for the numbers of the real or complex signal, or for those of the spectrum.
  const auto for_each = [&](bool is_spectrum, const auto& use) {
    const bool is_whole = transform.kind == Kind::complex;
    const Index kept = is_spectrum && !is_whole ? (line / 2) + 1 : line;
    Index position = 0;
    for (Index start = 0; start < count; start += line)
      for (Index i = 0; i < kept; ++i) {
        const T weight = is_spectrum && transform.kind == Kind::complex_to_real && i != 0 && 2 * i != line ? 2 : 1;
        for (int part = 0; part < (is_whole || is_spectrum ? 2 : 1); ++part)
          use(position++, data[(2 * (start + i)) + part], weight);
      }
  };
  for_each(goes_back, [&](Index position, T& number, T weight) { number = weight * x[position]; });
  execute_in_place<T>(transform, nullptr, goes_back ? 1 : -1, data.data());
  for_each(!goes_back, [&](Index position, const T& number, T weight) { y[position] += weight * number; });
}

}  // namespace

template <class T>
void PlanReader<T>::operator()(const void* plan, Transform* transform, Index* places) const {
  *transform = {};
  const auto [plan_complex, plan_real, execute, destroy, version] = fftw_for(T());
  if (!version || !plan_complex || !plan_real || !execute || !destroy || std::strncmp(version, "fftw-3.3", 8) != 0)
    return;
  const Problem& problem = *static_cast<const Plan*>(plan)->problem;
  if (*problem.family > Problem::half_complex || problem.sizes->rank > Transform::most_dimensions) return;
  const bool is_half = *problem.family == Problem::half_complex;
  const bool goes_back = is_half && public_kind(*problem.kinds(4)) == hc2r;
  transform->kind = *problem.family == Problem::real ? Kind::real_to_real : Kind::complex;
  if (is_half) transform->kind = goes_back ? Kind::complex_to_real : Kind::real_to_complex;
  // An empty batch has the rank INT_MAX.
  if (problem.batch->rank == std::numeric_limits<int>::max()) return;

  std::vector<Dimension> dimensions = problem.batch->dimensions();
  transform->batch = 1;
  for (const Dimension& dimension : dimensions) transform->batch *= dimension.size;
  for (const Dimension& dimension : problem.sizes->dimensions()) {
    if (transform->kind == Kind::real_to_real)
      transform->real_kinds[transform->rank] = public_kind(problem.kinds(2)[transform->rank]);
    transform->sizes[transform->rank++] = static_cast<int>(dimension.size);
    dimensions.push_back(dimension);
  }
  for (const int side : {0, 1}) {
    const bool is_real = transform->kind == Kind::real_to_real || (is_half && goes_back == (side == 1));
    const int first = transform->kind == Kind::real_to_real ? side : 2 * (side ^ static_cast<int>(goes_back));
    const std::uintptr_t start =
        is_real ? problem.array(first) : std::min(problem.array(first), problem.array(first + 1));
    std::vector<Index> parts(is_real ? 1 : 2);
    for (int part = 0; part < (is_real ? 1 : 2); ++part)
      parts[part] = static_cast<Index>((problem.array(first + part) - start) / sizeof(T));
    std::vector<Dimension> own = dimensions;
    // On the real side, FFTW's last stride leads from one even number to the next, so it is twice the true stride.
    if (is_half && transform->rank > 0)
      is_real ? own.back().steps[side] /= 2 : own.back().size = (own.back().size / 2) + 1;
    Index& count = side == 0 ? transform->inputs : transform->outputs;
    count = static_cast<Index>(parts.size());
    for (const Dimension& dimension : own) count *= dimension.size;
    (side == 0 ? transform->input_address : transform->output_address) = start;
    if (places) list_places(own, 0, side, 0, parts, places);
  }
}

template <class T>
void add_transform(const Transform& transform, bool is_transposed, const T* x, T* y) {
  if (transform.inputs == 0) return;
  transform.kind == Kind::real_to_real ? add_real_transform(transform, is_transposed, x, y)
                                       : add_complex_transform(transform, is_transposed, x, y);
}

template struct PlanReader<float>;
template struct PlanReader<double>;
template void add_transform(const Transform&, bool, const float*, float*);
template void add_transform(const Transform&, bool, const double*, double*);

}  // namespace ebb::detail
