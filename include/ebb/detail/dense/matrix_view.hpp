// Views of matrices in any layout, for the dense linear algebra that the stand-ins for Eigen, BLAS and LAPACK share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <ebb/detail/rules/routine.hpp>
#include <limits>

/// Lets the sums of a block be taken in any order, so that they vectorise.
#ifdef __clang__
#define EBB_DETAIL_ANY_ORDER _Pragma("clang fp reassociate(on)")
#else
#define EBB_DETAIL_ANY_ORDER
#endif

namespace ebb::detail::dense {

using Index = std::ptrdiff_t;

/// The types for which libraries have tuned kernels.
template <class T>
using IfTuned = std::enable_if_t<std::is_same_v<T, float> || std::is_same_v<T, double>, int>;

/// Entry (i, j) lies at i * down + j * across. Neither stride is negative.
struct Layout {
  Index rows;
  Index columns;
  Index down;
  Index across;

  static Layout by_columns(Index rows, Index columns) { return {rows, columns, 1, rows}; }

  static Layout with_order(bool is_by_rows, Index rows, Index columns, Index outer, Index inner = 1) {
    return {rows, columns, is_by_rows ? outer : inner, is_by_rows ? inner : outer};
  }

  [[nodiscard]] bool is_empty() const { return rows <= 0 || columns <= 0; }
  [[nodiscard]] Index extent() const { return is_empty() ? 0 : ((rows - 1) * down) + ((columns - 1) * across) + 1; }

  [[nodiscard]] bool has_no_gaps() const { return down == 1 && across == rows; }

  /// Returns whether BLAS could take the matrix as it is. `leading` then gives its leading dimension.
  [[nodiscard]] bool has_whole_columns() const { return (down == 1 || rows == 1) && (across >= rows || columns == 1); }

  [[nodiscard]] Index leading() const { return columns == 1 ? rows : across; }
};

template <class T>
struct View : Layout {
  T* data;

  T& operator()(Index row, Index column) const { return data[(row * down) + (column * across)]; }

  // NOLINTNEXTLINE(google-explicit-constructor): as from T* to const T*
  operator View<const T>() const { return {*this, data}; }

  [[nodiscard]] View transposed() const { return {{columns, rows, across, down}, data}; }
  [[nodiscard]] View transposed_if(bool is_wanted) const { return is_wanted ? transposed() : *this; }

  [[nodiscard]] View block(Index row, Index column, Index height, Index width) const {
    return {{height, width, down, across}, height > 0 && width > 0 ? &(*this)(row, column) : data};
  }

  [[nodiscard]] Entries<T> entries() const { return {data, extent()}; }
};

template <class T>
struct Unchanged {
  using Type = T;
};

/// A parameter from which `T` is not deduced, so that any view converts to it.
template <class T>
using ConstView = typename Unchanged<View<const T>>::Type;

template <class T>
View<T> view(const Layout& layout, T* data) {
  return {layout, data};
}

/// Calls `use(row, column)` for each entry, in the order of their addresses.
template <class Use>
void for_each_entry(const Layout& layout, const Use& use) {
  if (layout.down <= layout.across) {
    for (Index j = 0; j < layout.columns; ++j)
      for (Index i = 0; i < layout.rows; ++i) use(i, j);
  } else {
    for (Index i = 0; i < layout.rows; ++i)
      for (Index j = 0; j < layout.columns; ++j) use(i, j);
  }
}

template <class T>
void copy(ConstView<T> from, View<T> to) {
  for_each_entry(to, [&](Index i, Index j) { to(i, j) = from(i, j); });
}

template <class T>
void add(ConstView<T> from, View<T> to) {
  for_each_entry(to, [&](Index i, Index j) { to(i, j) += from(i, j); });
}

/// A matrix that owns its entries, which start at zero.
template <class T>
class Matrix {
 public:
  Matrix(Index rows, Index columns) : layout_(Layout::by_columns(rows, columns)), entries_(layout_.extent()) {}
  explicit Matrix(ConstView<T> model) : Matrix(model.rows, model.columns) { copy(model, view()); }

  View<T> view() { return {layout_, entries_.data()}; }
  T& operator()(Index row, Index column) { return entries_[row + (column * layout_.rows)]; }

 private:
  Layout layout_;
  std::vector<T> entries_;
};

/// Returns whether `part(bits)` is non-zero for any entry. Unlike a comparison, this works under -ffast-math too.
template <class T, class Part>
bool has_bits(View<const T> matrix, const Part& part) {
  using Bits = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
  View<const T> a = matrix.transposed_if(matrix.down > matrix.across);
  if (a.has_no_gaps()) a = {Layout::by_columns(a.rows * a.columns, 1), a.data};
  Bits found = 0;
  for (Index j = 0; j < a.columns && found == 0; ++j)
    for (Index i = 0; i < a.rows; ++i) found |= part(__builtin_bit_cast(Bits, a(i, j)));
  return found != 0;
}

template <class T>
bool is_zero(View<T> a) {
  return a.is_empty() || (a(0, 0) == 0 && !has_bits<std::remove_const_t<T>>(a, [](auto bits) { return bits << 1U; }));
}

/// Adding one to the exponent carries into the sign only for an infinity or a NaN.
template <class T>
bool is_finite(View<T> a) {
  return !has_bits<std::remove_const_t<T>>(a, [](auto bits) {
    using Bits = decltype(bits);
    constexpr Bits sign = Bits{1} << ((8 * sizeof(Bits)) - 1);
    return ((bits & ~sign) + (Bits{1} << (std::numeric_limits<std::remove_const_t<T>>::digits - 1))) & sign;
  });
}

/// Keeps an operand's entries for the reverse sweep: in place if they survive, and otherwise as a packed copy on the
/// tape.
template <class Entry, class T = std::remove_const_t<Entry>>
View<const T> keep(Arena& tape, const Layout& layout, const Operand<Entry>& operand, bool is_needed = true) {
  const View<const T> entries{layout, operand.data};
  if (operand.survives || !is_needed) return entries;
  const bool is_by_rows = layout.down > layout.across;
  const View<T> kept{
      Layout::with_order(is_by_rows, layout.rows, layout.columns, is_by_rows ? layout.columns : layout.rows),
      reinterpret_cast<T*>(tape.allocate_tape(layout.rows * layout.columns * sizeof(T)))};
  if (layout.has_no_gaps() && !layout.is_empty()) {
    std::memcpy(kept.data, operand.data, layout.extent() * sizeof(T));
  } else {
    copy(entries, kept);
  }
  return kept;
}

}  // namespace ebb::detail::dense
