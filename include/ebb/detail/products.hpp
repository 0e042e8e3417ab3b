// Plain loops for a library's matrix product. The plugin calls these in place of Eigen's blocked kernel, whose
// packed copies would all go on the tape.
#pragma once

#include <cstddef>

namespace ebb::detail {

template <class T>
struct Strided {
  T* data;
  std::ptrdiff_t down;
  std::ptrdiff_t across;

  T& operator()(std::ptrdiff_t row, std::ptrdiff_t column) const { return data[(row * down) + (column * across)]; }
};

/// c += factor * a * b, for a row-major a.
template <class T>
void add_by_rows(std::ptrdiff_t rows, std::ptrdiff_t columns, std::ptrdiff_t depth, Strided<const T> a,
                 Strided<const T> b, Strided<T> c, T factor) {
#ifdef __clang__
#pragma clang fp reassociate(on)
#endif
  for (std::ptrdiff_t j = 0; j < columns; ++j)
    for (std::ptrdiff_t i = 0; i < rows; ++i) {
      T sum = 0;
      for (std::ptrdiff_t k = 0; k < depth; ++k) sum += a(i, k) * b(k, j);
      c(i, j) += factor * sum;
    }
}

/// The same for a column-major a. It takes four terms at a time, so that the loops do not wait for memory.
template <class T>
void add_by_columns(std::ptrdiff_t rows, std::ptrdiff_t columns, std::ptrdiff_t depth, Strided<const T> a,
                    Strided<const T> b, Strided<T> c, T factor) {
  for (std::ptrdiff_t j = 0; j < columns; ++j) {
    for (std::ptrdiff_t k = 0; k < depth - 3; k += 4) {
      const T terms[] = {factor * b(k, j), factor * b(k + 1, j), factor * b(k + 2, j), factor * b(k + 3, j)};
      for (std::ptrdiff_t i = 0; i < rows; ++i)
        c(i, j) +=
            (a(i, k) * terms[0]) + (a(i, k + 1) * terms[1]) + (a(i, k + 2) * terms[2]) + (a(i, k + 3) * terms[3]);
    }
    for (std::ptrdiff_t k = depth - (depth % 4); k < depth; ++k) {
      const T term = factor * b(k, j);
      for (std::ptrdiff_t i = 0; i < rows; ++i) c(i, j) += a(i, k) * term;
    }
  }
}

namespace support {

#define EBB_DETAIL_PRODUCT(name, T)                                                                                    \
  inline void name##_of_##T(std::ptrdiff_t rows, std::ptrdiff_t columns, std::ptrdiff_t depth, const T* a,             \
                            std::ptrdiff_t a_down, std::ptrdiff_t a_across, const T* b, std::ptrdiff_t b_down,         \
                            std::ptrdiff_t b_across, T* c, std::ptrdiff_t c_down, std::ptrdiff_t c_across, T factor) { \
    name<T>(rows, columns, depth, {a, a_down, a_across}, {b, b_down, b_across}, {c, c_down, c_across}, factor);        \
  }
EBB_DETAIL_PRODUCT(add_by_rows, float)
EBB_DETAIL_PRODUCT(add_by_rows, double)
EBB_DETAIL_PRODUCT(add_by_columns, float)
EBB_DETAIL_PRODUCT(add_by_columns, double)
#undef EBB_DETAIL_PRODUCT

}  // namespace support
}  // namespace ebb::detail
