// The matrix product that the derivatives of BLAS and LAPACK use.
#include <ebb/detail/stand_ins/blas_arguments.hpp>

namespace {

/// The type of BLAS's gemm. Its integers are passed as pointers to 64 bits, whose first 32 bits also serve a BLAS with
/// 32-bit integers.
template <class T>
using Gemm = void(const char*, const char*, const long*, const long*, const long*, const T*, const T*, const long*,
                  const T*, const long*, const T*, T*, const long*, std::size_t, std::size_t);

}  // namespace

// These symbols are weak, since most programs have no BLAS, and some have only its C interface.
extern "C" [[gnu::weak]] Gemm<float> sgemm_;   // NOLINT(readability-identifier-naming)
extern "C" [[gnu::weak]] Gemm<double> dgemm_;  // NOLINT(readability-identifier-naming)

namespace ebb::detail::blas {
namespace {

template <class T>
void multiply_with(Gemm<T>* gemm, T alpha, View<const T> a, View<const T> b, View<T> c) {
  if (!gemm) return a.has_whole_columns() ? multiply_by_columns(alpha, a, b, c) : multiply_by_rows(alpha, a, b, c);
  const auto operation = [](View<const T> m) { return m.has_whole_columns() ? "N" : "T"; };
  const auto leading = [](View<const T> m) { return m.transposed_if(!m.has_whole_columns()).leading(); };
  const long strides[] = {leading(a), leading(b), leading(c)};
  const T beta = 1;
  gemm(operation(a), operation(b), &c.rows, &c.columns, &a.columns, &alpha, a.data, &strides[0], b.data, &strides[1],
       &beta, c.data, &strides[2], 1, 1);
}

}  // namespace

void multiply(float alpha, View<const float> a, View<const float> b, View<float> c) {
  multiply_with(&sgemm_, alpha, a, b, c);
}
void multiply(double alpha, View<const double> a, View<const double> b, View<double> c) {
  multiply_with(&dgemm_, alpha, a, b, c);
}

}  // namespace ebb::detail::blas
