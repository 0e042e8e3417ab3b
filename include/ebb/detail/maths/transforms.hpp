// Treats FFTW's transforms as linear maps between contiguous arrays. The tangent of a transform is the same transform,
// and its adjoint is the transposed transform.
#pragma once

#include <algorithm>
#include <ebb/detail/maths/formulas.hpp>
#include <ebb/detail/rules/adaptor.hpp>
#include <ebb/detail/rules/routine.hpp>

namespace ebb::detail {

struct Transform {
  static constexpr int most_dimensions = 8;
  enum class Kind : std::uint8_t { unknown, complex, real_to_complex, complex_to_real, real_to_real };

  Kind kind;
  int rank;
  int sizes[most_dimensions];
  int real_kinds[most_dimensions];  ///< Each is an `fftw_r2r_kind`.
  std::ptrdiff_t batch;

  /// The counts of real numbers in the input and in the output.
  std::ptrdiff_t inputs;
  std::ptrdiff_t outputs;

  /// The addresses of the plan's arrays. They are integers so that the points-to analysis does not follow them.
  std::uintptr_t input_address;
  std::uintptr_t output_address;
};

/// Reads an `fftw_plan`, or an `fftwf_plan` if `T` is float. Unless `places` is null, it receives the distance of each
/// input from the start of its array, and then that of each output.
template <class T>
struct PlanReader {
  void operator()(const void* plan, Transform* transform, std::ptrdiff_t* places) const;
};

/// Adds the transform of x, or the transposed transform, to y.
template <class T>
void add_transform(const Transform& transform, bool is_transposed, const T* x, T* y);

struct TransformRule {
  template <class T>
  static std::array<std::ptrdiff_t, 4> extents(const Transform& transform, bool is_transposed, const T*, T*) {
    return {0, 0, is_transposed ? transform.outputs : transform.inputs,
            is_transposed ? transform.inputs : transform.outputs};
  }

  template <class T>
  static void jvp(const Transform& transform, bool is_transposed, const T* x, T* y, const void*, const void*,
                  const T* dx, T* dy) {
    add_transform(transform, is_transposed, x, y);
    if (dx && dy) add_transform<T>(transform, is_transposed, dx, dy);
  }

  template <class T>
  static auto primal(const Transform& transform, bool is_transposed, const T* x, T* y, const void*, const void*, T* dx,
                     T* dy) {
    add_transform(transform, is_transposed, x, y);
    return [=] {
      if (dx && dy) add_transform<T>(transform, !is_transposed, dy, dx);
    };
  }
};

/// This routine gives first derivatives, even in a checkpointed loop. TransformRule gives all other derivatives.
template <class T>
struct TransformRoutine {
  Transform transform;

  void plain(const T* x, T* y) const { add_transform(transform, false, x, y); }

  void general(const T* x, T* y) const {
    static_assert(attach<TransformRule>("::ebb::detail::add_transform"));
    plain(x, y);
  }

  void forward(Operand<const T> x, Operand<T> y) const {
    plain(x.data, y.data);
    if (x.derivative) plain(x.derivative, y.derivative);
  }

  auto primal(Arena& /*tape*/, Operand<const T> x, Operand<T> y) const {
    plain(x.data, y.data);
    return [*this](T* dx, const T* dy) {
      if (dx) add_transform(transform, true, dy, dx);
    };
  }
};

}  // namespace ebb::detail
