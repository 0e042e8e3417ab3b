// Defines clad::matrix, which owns its entries and stores them by rows.
#pragma once

#include <clad/Differentiator/Array.h>

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace clad {

template <class T>
class matrix {
 public:
  matrix() = default;
  matrix(std::size_t rows, std::size_t columns, T entry = T())
      : rows_(rows), columns_(columns), entries_(rows * columns, entry) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return columns_; }

  T& operator()(std::size_t row, std::size_t column) { return entries_[position(row, column)]; }
  const T& operator()(std::size_t row, std::size_t column) const { return entries_[position(row, column)]; }

  array_ref<T> operator[](std::size_t row) { return {entries_.data() + start_of(row), columns_}; }
  array_ref<const T> operator[](std::size_t row) const { return {entries_.data() + start_of(row), columns_}; }

  // Each operator works entry by entry, with a matrix of the same shape or with a number.
#define EBB_DETAIL_OPERATOR(op)                                                                                      \
  matrix& operator op## = (const matrix& other) {                                                                    \
    if (rows_ != other.rows_ || columns_ != other.columns_) ebb::detail::fail("these two matrices differ in shape"); \
    entries_ op## = other.entries_;                                                                                  \
    return *this;                                                                                                    \
  }                                                                                                                  \
  matrix& operator op## = (T number) {                                                                               \
    entries_ op## = number;                                                                                          \
    return *this;                                                                                                    \
  }                                                                                                                  \
  friend matrix operator op(matrix a, const matrix& b) { return a op## = b; }                                        \
  friend matrix operator op(matrix a, T b) { return a op## = b; }                                                    \
  friend matrix operator op(T a, const matrix& b) { return matrix(b.rows_, b.columns_, a) op## = b; }
  EBB_DETAIL_OPERATOR(+)
  EBB_DETAIL_OPERATOR(-)
  EBB_DETAIL_OPERATOR(*)
  EBB_DETAIL_OPERATOR(/)
#undef EBB_DETAIL_OPERATOR

 private:
  [[nodiscard]] std::size_t start_of(std::size_t row) const {
    if (row >= rows_) ebb::detail::fail("this row lies outside the matrix");
    return row * columns_;
  }

  [[nodiscard]] std::size_t position(std::size_t row, std::size_t column) const {
    if (column >= columns_) ebb::detail::fail("this column lies outside the matrix");
    return start_of(row) + column;
  }

  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  array<T> entries_;
};

/// Returns a matrix with ones on the diagonal that starts at column `offset`, and zeros elsewhere.
template <class T>
matrix<T> identity_matrix(std::size_t rows, std::size_t columns, std::size_t offset = 0) {
  matrix<T> result(rows, columns);
  for (std::size_t row = 0; row < rows && row + offset < columns; ++row) result(row, row + offset) = 1;
  return result;
}

}  // namespace clad
// NOLINTEND(readability-identifier-naming)
