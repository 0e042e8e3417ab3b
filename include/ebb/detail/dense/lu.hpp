// Differentiates P A = L U with row pivoting, which overwrites A by recursion on halves of the columns:
//
//   [L11; L21] U11 = lu([A11; A21])      U12 = L11^-1 A12      L22 U22 = lu(A22 - L21 U12)
//
// The tangent and the adjoint follow those three steps. A column whose pivot is zero is not divided, as in LAPACK.
#pragma once

#include <atomic>
#include <ebb/detail/dense/cholesky.hpp>

namespace ebb::detail::dense {

/// Exchanges row i with row pivots[i] - base, for each i in [begin, end), or undoes that.
template <class T, class Pivot>
void exchange_rows(View<T> a, const Pivot* pivots, Index begin, Index end, bool undoes = false, Index base = 0) {
  for (Index j = 0; j < a.columns; ++j)
    for (Index step = begin; step < end; ++step) {
      const Index i = undoes ? begin + end - 1 - step : step;
      std::swap(a(i, j), a(pivots[i] - base, j));
    }
}

/// The tape's record of one factorisation.
///
/// The reverse sweep of a solve x = A^-1 b subtracts y x' from the adjoint of A, where y is the adjoint of b. Passing
/// that through the factors would cost two more factorisations. So a solve that finds this record leaves its y and x
/// here instead.
template <class T, class Pivot>
class LuRecord {
 public:
  View<const T> factors;
  const Pivot* pivots;

  /// Returns the record of the factorisation with this serial number, or null unless that is known to have written
  /// `factors`.
  static LuRecord* find(Arena& tape, const Operand<const T>& factors, Pivot serial) {
    LuRecord* found = serial < 0 && factors.derivative && tape.has_tape() ? slot(tape, factors) : nullptr;
    return found && found->serial_ == serial ? found : nullptr;
  }

  /// Registers the record so that `find` can find it, and returns its serial number, which is negative. The record is
  /// unregistered when the tape frees its memory.
  Pivot publish(Arena& tape, const Operand<T>& operand) {
    static std::atomic<std::uint32_t> count;
    serial_ = -1 - static_cast<Pivot>(count++ & 0x7fffffffU);
    *(slot_ = &slot(tape, operand)) = this;
    tape.own(this, [](void* kept) {
      auto& record = *static_cast<LuRecord*>(kept);
      if (*record.slot_ == &record) *record.slot_ = nullptr;
      record.~LuRecord();
    });
    return serial_;
  }

  /// Saves the term y x' of one solve. `y` is the adjoint of P b.
  void add_term(Kernel<T> kernel, View<const T> y, View<const T> x) {
    constexpr Index most_terms = 64;
    const Index n = factors.rows;
    const Index first = term_count();
    ys_.resize((first + y.columns) * n);
    xs_.resize(ys_.size());
    const View<T> added = terms(ys_).block(0, first, n, y.columns);
    copy(y, added);
    exchange_rows(added, pivots, 0, n, true);
    copy(x, terms(xs_).block(0, first, n, y.columns));
    if (term_count() < most_terms) return;
    sum_.resize(n * n);
    subtract_terms(kernel, view(Layout::by_columns(n, n), sum_.data()));
  }

  /// Applies all the terms that solves have left to the adjoint of A.
  void add_to(Kernel<T> kernel, View<T> adjoint) {
    if (!ys_.empty()) subtract_terms(kernel, adjoint);
    if (!sum_.empty()) add(terms(sum_), adjoint);
    ys_ = {};
    xs_ = {};
    sum_ = std::vector<T>();
  }

 private:
  /// Returns the record's slot in the arena's table. The key lies in the factors' shadow, or else in the factors, so it
  /// cannot collide with the shadow of one of the program's pointers.
  template <class Entry>
  static LuRecord*& slot(Arena& tape, const Operand<Entry>& factors) {
    return *static_cast<LuRecord**>(
        tape.look_up(reinterpret_cast<const char*>(factors.derivative) + 1, Plane::pointer));
  }

  [[nodiscard]] Index term_count() const { return static_cast<Index>(ys_.size()) / factors.rows; }

  View<T> terms(std::vector<T>& columns) const {
    return view(Layout::by_columns(factors.rows, static_cast<Index>(columns.size()) / factors.rows), columns.data());
  }

  void subtract_terms(Kernel<T> kernel, View<T> from) {
    multiply(kernel, -1, terms(ys_), terms(xs_).transposed(), from);
    ys_.clear();
    xs_.clear();
  }

  Pivot serial_ = 0;
  LuRecord** slot_ = nullptr;
  std::vector<T> ys_;
  std::vector<T> xs_;
  std::vector<T> sum_;
};

template <class T, class Pivot>
struct Lu {
  Kernel<T> kernel;
  Layout layout;

  /// Row i is exchanged with row pivots[i]. `serial` is 0, unless a solve can find the factorisation's record by it.
  void plain(T* a, Pivot* pivots, Pivot* serial) const {
    factorise(view(layout, a), pivots);
    *serial = 0;
  }

  void general(T* a, Pivot* pivots, Pivot* serial) const {
    eliminate(view(layout, a), pivots);
    *serial = 0;
  }

  void forward(Operand<T> a, Operand<Pivot> pivots, Operand<Pivot> serial) const {
    plain(a.data, pivots.data, serial.data);
    exchange_rows(view(layout, a.derivative), pivots.data, 0, steps(layout));
    if (!is_zero(view(layout, a.derivative))) tangent(view(layout, a.data), view(layout, a.derivative));
  }

  auto primal(Arena& tape, Operand<T> a, Operand<Pivot> pivots, Operand<Pivot> serial) const {
    using Record = LuRecord<T, Pivot>;
    plain(a.data, pivots.data, serial.data);
    const View<const T> factors = keep(tape, layout, a);
    const Pivot* exchanges = keep(tape, Layout::by_columns(steps(layout), 1), pivots).data;
    auto* record = ::new (tape.allocate_tape(sizeof(Record))) Record();
    record->factors = factors;
    record->pivots = exchanges;
    if (layout.rows > smallest && tape.has_tape()) *serial.data = record->publish(tape, a);
    return [*this, record](T* da, Pivot* /*none*/, Pivot* /*none*/) {
      const View<T> d = view(layout, da);
      if (!is_zero(d)) {
        adjoint(record->factors, d);
        exchange_rows(d, record->pivots, 0, steps(layout), true);
      }
      record->add_to(kernel, d);
    };
  }

 private:
  static constexpr Index smallest = 8;
  static constexpr Triangle unit_lower{true, Triangle::Diagonal::ones};

  static Index steps(const Layout& a) { return std::min(a.rows, a.columns); }
  static Index half(const Layout& a) { return ((steps(a) / 2) + 7) & ~Index{7}; }

  static void eliminate(View<T> a, Pivot* pivots) {
    for (Index j = 0; j < steps(a); ++j) {
      Index best = j;
      T largest = std::fabs(constant(a(j, j)));
      for (Index i = j + 1; i < a.rows; ++i)
        if (const T size = std::fabs(constant(a(i, j))); size > largest) std::tie(best, largest) = std::pair(i, size);
      pivots[j] = static_cast<Pivot>(best);
      for (Index k = 0; k < a.columns; ++k) std::swap(a(j, k), a(best, k));
      const T pivot = largest == 0 ? 1 : a(j, j);
      for (Index i = j + 1; i < a.rows; ++i) a(i, j) /= pivot;
      for (Index k = j + 1; k < a.columns; ++k) {
        const T factor = a(j, k);
        for (Index i = j + 1; i < a.rows; ++i) a(i, k) -= a(i, j) * factor;
      }
    }
  }

  void factorise(View<T> whole, Pivot* pivots) const {
    if (steps(whole) <= smallest) return eliminate(whole, pivots);
    const Index h = half(whole);
    const Quarters<T> a(whole, h);
    const View<T> left = whole.block(0, 0, whole.rows, h);
    factorise(left, pivots);
    exchange_rows(whole.block(0, h, whole.rows, whole.columns - h), pivots, 0, h);
    solve(kernel, a.first, unit_lower, a.beside);
    multiply(kernel, -1, a.below, a.beside, a.last);
    factorise(a.last, pivots + h);
    for (Index i = h; i < steps(whole); ++i) pivots[i] += static_cast<Pivot>(h);
    exchange_rows(left, pivots, h, steps(whole));
  }

  static void small_tangent(View<const T> f, View<T> d) {
    for (Index j = 0; j < steps(f); ++j) {
      for (Index i = j + 1; i < f.rows && f(j, j) != 0; ++i) d(i, j) = (d(i, j) - (f(i, j) * d(j, j))) / f(j, j);
      for (Index k = j + 1; k < f.columns; ++k)
        for (Index i = j + 1; i < f.rows; ++i) d(i, k) -= (d(i, j) * f(j, k)) + (f(i, j) * d(j, k));
    }
  }

  /// The caller must have exchanged the tangent's rows already.
  void tangent(View<const T> factors, View<T> whole) const {
    if (steps(whole) <= smallest) return small_tangent(factors, whole);
    const Index h = half(whole);
    const Quarters<const T> f(factors, h);
    const Quarters<T> d(whole, h);
    tangent(factors.block(0, 0, whole.rows, h), whole.block(0, 0, whole.rows, h));
    solve_tangent(kernel, f.first, unit_lower, f.beside, d.first, d.beside);
    multiply(kernel, -1, d.below, f.beside, d.last);
    multiply(kernel, -1, f.below, d.beside, d.last);
    tangent(f.last, d.last);
  }

  static void small_adjoint(View<const T> f, View<T> d) {
    EBB_DETAIL_ANY_ORDER
    for (Index j = steps(f) - 1; j >= 0; --j) {
      for (Index k = j + 1; k < f.columns; ++k) {
        const T factor = f(j, k);
        T sum = 0;
        for (Index i = j + 1; i < f.rows; ++i) {
          d(i, j) -= d(i, k) * factor;
          sum += d(i, k) * f(i, j);
        }
        d(j, k) -= sum;
      }
      const T pivot = f(j, j);
      T sum = 0;
      for (Index i = j + 1; i < f.rows && pivot != 0; ++i) sum += (d(i, j) /= pivot) * f(i, j);
      d(j, j) -= sum;
    }
  }

  void adjoint(View<const T> factors, View<T> whole) const {
    if (steps(whole) <= smallest) return small_adjoint(factors, whole);
    const Index h = half(whole);
    const Quarters<const T> f(factors, h);
    const Quarters<T> d(whole, h);
    adjoint(f.last, d.last);
    multiply(kernel, -1, d.last, f.beside.transposed(), d.below);
    multiply(kernel, -1, f.below.transposed(), d.last, d.beside);
    solve_adjoint(kernel, f.first, unit_lower, f.beside, d.first, d.beside);
    adjoint(factors.block(0, 0, whole.rows, h), whole.block(0, 0, whole.rows, h));
  }
};

/// The routine for X = U^-1 L^-1 B, which overwrites B. The rows of B must have been exchanged already.
template <class T, class Pivot>
struct LuSolve {
  Kernel<T> kernel;
  Layout matrix;
  Layout load;
  Pivot serial;

  void plain(const T* factors, T* x) const {
    for (const Triangle triangle : triangles) solve(kernel, view(matrix, factors), triangle, view(load, x));
  }

  void general(const T* factors, T* x) const {
    substitute(view(matrix, factors), triangles[0], view(load, x));
    substitute(view(matrix, factors), triangles[1], view(load, x));
  }

  void forward(Operand<const T> factors, Operand<T> x) const {
    for (const Triangle triangle : triangles) TriangularSolve<T>{kernel, matrix, triangle, load}.forward(factors, x);
  }

  auto primal(Arena& tape, Operand<const T> factors, Operand<T> x) const {
    LuRecord<T, Pivot>* record = LuRecord<T, Pivot>::find(tape, factors, serial);
    const bool is_active = factors.derivative != nullptr;
    solve(kernel, view(matrix, factors.data), triangles[0], view(load, x.data));
    const View<const T> halfway = keep(tape, load, Operand<T>{x.data, x.derivative, false}, is_active && !record);
    solve(kernel, view(matrix, factors.data), triangles[1], view(load, x.data));
    return [*this, record, halfway, x = keep(tape, load, x, is_active),
            f = record ? record->factors : keep(tape, matrix, factors)](T* d_factors, T* dx) {
      const View<T> df = view(matrix, record ? nullptr : d_factors);
      const View<T> y = view(load, dx);
      if (is_zero(y)) return;
      solve_adjoint(kernel, f, triangles[1], x, df, y);
      solve_adjoint(kernel, f, triangles[0], halfway, df, y);
      if (record) record->add_term(kernel, y, x);
    };
  }

 private:
  static constexpr Triangle triangles[] = {{true, Triangle::Diagonal::ones}, {false}};
};

// The functions from here on are for stand-ins: Ebb differentiates them.

/// Factorises `a` in place, and returns the serial number for `solve_by_lu`. That number is valid as long as nothing
/// else writes the factors.
template <class T, class Pivot>
Pivot factorise_by_lu(Kernel<T> kernel, View<T> a, Pivot* pivots) {
  Pivot serial = 0;
  run_routine(Lu<T, Pivot>{kernel, a}, a.entries(),
              Entries<Pivot>{pivots, std::max<Index>(std::min(a.rows, a.columns), 0)}, Entries<Pivot>{&serial, 1});
  return serial;
}

template <class T, class Pivot>
void solve_by_lu(Kernel<T> kernel, ConstView<T> factors, Pivot serial, View<T> x) {
  run_routine(LuSolve<T, Pivot>{kernel, factors, x, serial}, factors.entries(), x.entries());
}

/// Returns the determinant of a small or singular matrix, with derivatives that hold at any rank. Full pivoting leaves
/// a block of zeros, whose determinant needs no division: beyond three rows it vanishes with its first three
/// derivatives.
template <class T>
T determinant_at_any_rank(View<T> a) {
  const Index n = a.rows;
  T product = 1;
  Index j = 0;
  for (; j < n; ++j) {
    Index row = j;
    Index column = j;
    T largest = 0;
    for (Index k = j; k < n; ++k)
      for (Index i = j; i < n; ++i)
        if (const T size = std::fabs(constant(a(i, k))); size > largest)
          std::tie(row, column, largest) = std::tuple(i, k, size);
    if (largest == 0) break;
    for (Index k = j; k < n; ++k) std::swap(a(j, k), a(row, k));
    for (Index i = j; i < n; ++i) std::swap(a(i, j), a(i, column));
    product *= (row == j) == (column == j) ? a(j, j) : -a(j, j);
    for (Index k = j + 1; k < n; ++k) {
      const T factor = a(j, k) / a(j, j);
      for (Index i = j + 1; i < n; ++i) a(i, k) -= a(i, j) * factor;
    }
  }
  if (n - j > 3) return 0;
  const auto at = [&](Index i, Index k) -> T { return j + std::max(i, k) < n ? a(j + i, j + k) : T(i == k); };
  T rest = 0;
  for (Index k = 0; k < 3; ++k)
    rest += at(0, k) * ((at(1, (k + 1) % 3) * at(2, (k + 2) % 3)) - (at(1, (k + 2) % 3) * at(2, (k + 1) % 3)));
  return product * rest;
}

/// Returns the determinant of L U where a pivot before the last is zero. The column below such a pivot was not divided,
/// so the plain product L U would lack it.
template <class T>
T determinant_of_singular(ConstView<T> factors) {
  const Index n = factors.rows;
  Matrix<T> a(n, n);
  for (Index j = 0; j < n; ++j)
    for (Index k = 0; k <= j; ++k) {
      const T factor = k == j && constant(factors(j, j)) == 0 ? 1 : factors(k, j);
      a(k, j) += factors(k, j);
      for (Index i = k + 1; i < n; ++i) a(i, j) += factors(i, k) * factor;
    }
  return determinant_at_any_rank(a.view());
}

}  // namespace ebb::detail::dense
