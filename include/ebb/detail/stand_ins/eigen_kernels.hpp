// Stand-ins that turn Eigen's dense products, triangular solves, LLT and LU into the routines of detail/dense/.
#pragma once

#include <ebb/detail/dense/lu.hpp>
#include <ebb/detail/stand_ins/adaptor.hpp>

namespace ebb::detail {

/// Wraps Eigen's matrix product as a dense::Kernel. Eigen's templates are deduced from `Eigen::MatrixXd::MapType`.
template <class T, class MapOfDoubles>
struct EigenKernel;

template <class T, template <class, int, class> class Map, template <class, int...> class Matrix,
          template <int, int> class Stride, int Options, int Dynamic, int Alignment>
struct EigenKernel<T, Map<Matrix<double, Dynamic, Dynamic, Options, Dynamic, Dynamic>, Alignment, Stride<0, 0>>> {
  static void run(T alpha, dense::View<const T> a, dense::View<const T> b, dense::View<T> c) {
    const auto with_map = [](dense::View<const T> m, const auto& use) {
      m.has_whole_columns() ? use(map<0>(m, m.leading())) : use(map<1>(m, m.transposed().leading()));
    };
    with_map(a, [&](const auto& left) {
      with_map(b, [&](const auto& right) { map<0>(c, c.leading()).noalias() += alpha * left * right; });
    });
  }

 private:
  /// A stride type of its own gives the kernel its own instances of Eigen's product, apart from those being
  /// differentiated.
  struct OwnStride : Stride<Dynamic, 0> {
    explicit OwnStride(dense::Index outer) : Stride<Dynamic, 0>(outer, 0) {}
  };

  template <int Order, class Entry>
  static auto map(dense::View<Entry> m, dense::Index outer) {
    using Plain = Matrix<T, Dynamic, Dynamic, Order, Dynamic, Dynamic>;
    return Map<std::conditional_t<std::is_const_v<Entry>, const Plain, Plain>, 0, OwnStride>(m.data, m.rows, m.columns,
                                                                                             OwnStride(outer));
  }
};

/// The base of these stand-ins. They rely on the integer arguments of Eigen's class templates, which are the same in
/// Eigen 3.4 and 5.
struct EigenDense {
  static constexpr const char* related = "Eigen::MatrixXd";

 protected:
  using Index = dense::Index;
  using Layout = dense::Layout;
  static constexpr int on_the_left = 1;

  template <class Original, class T>
  static constexpr dense::Kernel<T> kernel = &EigenKernel<T, typename Original::Related::MapType>::run;

  /// Selects a class with `Count` integer arguments and a column-major result. Eigen transposes row-major results into
  /// that case.
  template <class Original, std::size_t Count, std::size_t ResultOrder>
  using IfByColumns = std::enable_if_t<Original::options.size() == Count && Original::options[ResultOrder] == 0, int>;

  /// Returns the inner stride, which is the constant `known` unless that is Eigen::Dynamic.
  static constexpr Index inner(long known, Index given) { return known > 0 ? known : given; }

  /// Converts one of Eigen's modes, in which Lower is 1, Upper 2, UnitDiag 4 and ZeroDiag 8.
  static constexpr dense::Triangle triangle(long mode) {
    using Diagonal = dense::Triangle::Diagonal;
    constexpr Diagonal diagonals[] = {Diagonal::stored, Diagonal::ones, Diagonal::zeros};
    return {(mode & 1) != 0, diagonals[(mode >> 2) & 3]};
  }

  template <class Matrix>
  static auto view_of(Matrix& m) {
    return dense::view(Layout{m.rows(), m.cols(), m.rowStride(), m.colStride()}, m.data());
  }

  /// Excludes small matrices of a fixed size, which are faster in Eigen's own unrolled loops.
  template <class Matrix>
  using IfLarge = std::enable_if_t<(Matrix::MaxRowsAtCompileTime < 0 || Matrix::MaxRowsAtCompileTime > 8),
                                   dense::IfTuned<typename Matrix::Scalar>>;
};

namespace stand_ins {

struct EigenProduct : EigenDense {
  static constexpr const char* names = "Eigen::internal::general_matrix_matrix_product::run";

  template <class Original, class T, class Blocking, class Threads, dense::IfTuned<T> = 0,
            IfByColumns<Original, 6, 4> = 0>
  static void call(Original, Index rows, Index columns, Index depth, const T* a, Index a_stride, const T* b,
                   Index b_stride, T* c, Index c_inner, Index c_outer, T alpha, Blocking&, Threads*) {
    constexpr auto options = Original::options;
    dense::add_product<T>(kernel<Original, T>, alpha, view(Layout::with_order(options[0], rows, depth, a_stride), a),
                          view(Layout::with_order(options[2], depth, columns, b_stride), b),
                          view(Layout{rows, columns, inner(options[5], c_inner), c_outer}, c), options[0]);
  }
};

/// A matrix-vector product is limited by memory in any case, and plain loops compile far faster than Eigen's unrolled
/// ones.
struct EigenProductWithVector : EigenDense {
  static constexpr const char* names = "Eigen::internal::general_matrix_vector_product::run";

  template <class Original, class Left, class Right, class T, dense::IfTuned<T> = 0,
            std::enable_if_t<Original::options.size() == 4, int> = 0>
  static void call(Original, Index rows, Index columns, const Left& a, const Right& x, T* y, Index y_step, T alpha) {
    constexpr bool is_by_rows = Original::options[0] != 0;
    const dense::View<const T> matrix = view(Layout::with_order(is_by_rows, rows, columns, a.stride()), a.data());
    const dense::View<const T> vector = view(Layout{columns, 1, &x(1, 0) - &x(0, 0), 0}, x.data());
    const dense::View<T> result = view(Layout{rows, 1, is_by_rows ? y_step : 1, 0}, y);
    is_by_rows ? multiply_by_rows(alpha, matrix, vector, result) : multiply_by_columns(alpha, matrix, vector, result);
  }
};

struct EigenProductIntoTriangle : EigenDense {
  static constexpr const char* names = "Eigen::internal::general_matrix_matrix_triangular_product::run";

  template <class Original, class T, class Blocking, dense::IfTuned<T> = 0, IfByColumns<Original, 8, 4> = 0>
  static void call(Original, Index size, Index depth, const T* a, Index a_stride, const T* b, Index b_stride, T* c,
                   Index c_inner, Index c_outer, const T& alpha, Blocking&) {
    constexpr auto options = Original::options;
    dense::add_product_to_triangle<T>(
        kernel<Original, T>, alpha, view(Layout::with_order(options[0], size, depth, a_stride), a),
        view(Layout::with_order(options[2], depth, size, b_stride), b),
        view(Layout{size, size, inner(options[5], c_inner), c_outer}, c), triangle(options[6]));
  }
};

struct EigenTriangularProduct : EigenDense {
  static constexpr const char* names = "Eigen::internal::product_triangular_matrix_matrix::run";

  template <class Original, class T, class Blocking, dense::IfTuned<T> = 0, IfByColumns<Original, 9, 6> = 0>
  static void call(Original, Index rows, Index columns, Index depth, const T* a, Index a_stride, const T* b,
                   Index b_stride, T* c, Index c_inner, Index c_outer, const T& alpha, Blocking&) {
    constexpr auto options = Original::options;
    const auto left = view(Layout::with_order(options[2], rows, depth, a_stride), a);
    const auto right = view(Layout::with_order(options[4], depth, columns, b_stride), b);
    const auto result = view(Layout{rows, columns, inner(options[7], c_inner), c_outer}, c);
    dense::Matrix<T> whole = dense::triangle_of<T>(options[1] ? left : right, triangle(options[0]));
    const dense::View<const T> own = whole.view();
    dense::add_product<T>(kernel<Original, T>, alpha, options[1] ? own : left, options[1] ? right : own, result);
  }
};

/// The symmetric operand is read as the lower triangle, in the storage order that is given for it.
struct EigenSymmetricProduct : EigenDense {
  static constexpr const char* names = "Eigen::internal::product_selfadjoint_matrix::run";

  template <class Original, class T, class Blocking, dense::IfTuned<T> = 0, IfByColumns<Original, 8, 6> = 0>
  static void call(Original, Index rows, Index columns, const T* a, Index a_stride, const T* b, Index b_stride, T* c,
                   Index c_inner, Index c_outer, const T& alpha, Blocking&) {
    constexpr auto options = Original::options;
    const Index depth = options[1] ? rows : columns;
    const auto left = view(Layout::with_order(options[0], rows, depth, a_stride), a);
    const auto right = view(Layout::with_order(options[3], depth, columns, b_stride), b);
    const auto result = view(Layout{rows, columns, inner(options[7], c_inner), c_outer}, c);
    dense::Matrix<T> whole = dense::symmetric_from<T>(options[1] ? left : right, true);
    const dense::View<const T> own = whole.view();
    dense::add_product<T>(kernel<Original, T>, alpha, options[1] ? own : left, options[1] ? right : own, result);
  }
};

/// Solves from the right by transposing: X T = B is T' X' = B'.
struct EigenTriangularSolve : EigenDense {
  static constexpr const char* names =
      "Eigen::internal::triangular_solve_matrix::run Eigen::internal::triangular_solve_vector::run";

  template <class Original, class T, class Blocking, dense::IfTuned<T> = 0, IfByColumns<Original, 6, 4> = 0>
  static void call(Original, Index size, Index count, const T* t, Index t_stride, T* x, Index x_inner, Index x_outer,
                   Blocking&) {
    constexpr auto options = Original::options;
    solve<Original>(
        size, t, t_stride,
        view(Layout::with_order(options[0] != on_the_left, size, count, x_outer, inner(options[5], x_inner)), x));
  }

  template <class Original, class T, dense::IfTuned<T> = 0, std::enable_if_t<Original::options.size() == 4, int> = 0>
  static void call(Original, Index size, const T* t, Index t_stride, T* x) {
    solve<Original>(size, t, t_stride, view(Layout::by_columns(size, 1), x));
  }

 private:
  template <class Original, class T>
  static void solve(Index size, const T* t, Index stride, dense::View<T> x) {
    constexpr auto options = Original::options;
    constexpr bool transposes = options[0] != on_the_left;
    dense::solve_triangular<T>(kernel<Original, T>,
                               view(Layout::with_order((options[3] != 0) != transposes, size, size, stride), t),
                               triangle(options[1]).transposed_if(transposes), x);
  }
};

/// Replaces Eigen's complex substitution, which skips the zeros of its right-hand side and so loses their derivatives.
struct EigenComplexSubstitution : EigenDense {
  static constexpr const char* names = "Eigen::internal::triangular_solve_vector::run";

  /// To solve with the conjugate of T, it conjugates x before and after solving with T.
  template <class Original, class Complex, IfReal<typename Complex::value_type> = 0,
            std::enable_if_t<Original::options.size() == 4 && Original::options[0] == on_the_left, int> = 0>
  static void call(Original, Index size, const Complex* t, Index stride, Complex* x) {
    constexpr auto options = Original::options;
    for (Index i = 0; options[2] && i < size; ++i) x[i] = conj(x[i]);
    dense::substitute(view(Layout::with_order(options[3], size, size, stride), t), triangle(options[1]),
                      view(Layout::by_columns(size, 1), x));
    for (Index i = 0; options[2] && i < size; ++i) x[i] = conj(x[i]);
  }
};

/// Handles the lower triangle. Eigen's version for an upper triangle transposes its matrix, and calls this one.
struct EigenCholesky : EigenDense {
  static constexpr const char* names = "Eigen::internal::llt_inplace::blocked";

  template <class Original, class Matrix, IfLarge<Matrix> = 0, std::enable_if_t<Original::options[0] == 1, int> = 0>
  static Index call(Original, Matrix& a) {
    return dense::factorise_by_cholesky(kernel<Original, typename Matrix::Scalar>, view_of(a));
  }
};

}  // namespace stand_ins

/// A PartialPivLU needs its list of exchanges only while it computes. So the first entry can hold the serial number of
/// the factorisation, which any copy, assignment or later factorisation then keeps up to date.
struct EigenLu : EigenDense {
 protected:
  template <class Lu>
  struct Members : Lu {
    static constexpr auto factors = &Members::m_lu;
    static constexpr auto permutation = &Members::m_p;
    static constexpr auto exchanges = &Members::m_rowsTranspositions;
    static constexpr auto norm = &Members::m_l1_norm;
    static constexpr auto sign = &Members::m_det_p;
    static constexpr auto is_ready = &Members::m_isInitialized;
  };

  /// Excludes in-place decompositions, whose matrix belongs to the user, who may change it.
  template <class Lu, class Matrix = typename Lu::MatrixType>
  using IfOwning = std::enable_if_t<std::is_same_v<Matrix, typename Matrix::PlainObject> &&
                                        sizeof(typename Lu::PermutationType::StorageIndex) >= sizeof(std::int32_t),
                                    IfLarge<Matrix>>;
};

namespace stand_ins {

struct EigenLuFactors : EigenLu {
  static constexpr const char* names = "Eigen::PartialPivLU::compute";

  template <class Original, class Lu, IfOwning<Lu> = 0>
  static void call(Original, Lu& lu) {
    using Parts = Members<Lu>;
    const auto a = view_of(lu.*Parts::factors);
    auto& exchanges = lu.*Parts::exchanges;
    lu.*Parts::norm = largest_column_sum(a);
    exchanges.resize(a.rows);
    auto* pivots = exchanges.indices().data();
    const auto serial = dense::factorise_by_lu(kernel<Original, typename Lu::Scalar>, a, pivots);
    bool is_odd = false;
    for (Index i = 0; i < a.rows; ++i) is_odd ^= pivots[i] != i;
    lu.*Parts::sign = is_odd ? -1 : 1;
    lu.*Parts::permutation = exchanges;
    if (serial < 0) pivots[0] = serial;
    lu.*Parts::is_ready = true;
  }

 private:
  /// Returns the 1-norm of `a`. Only the largest column goes on the tape.
  template <class T>
  static T largest_column_sum(dense::View<T> a) {
    EBB_DETAIL_ANY_ORDER
    Index best = 0;
    T largest = 0;
    for (Index j = 0; j < a.columns; ++j) {
      T sum = 0;
      for (Index i = 0; i < a.rows; ++i) sum += std::fabs(a(i, j));
      if (constant(sum) > largest) std::tie(best, largest) = std::pair(j, constant(sum));
    }
    T sum = 0;
    for (Index i = 0; i < a.rows; ++i) sum += std::fabs(a(i, best));
    return sum;
  }
};

struct EigenLuSolve : EigenLu {
  static constexpr const char* names = "Eigen::PartialPivLU::_solve_impl";

  template <class Original, class Lu, class Load, class Solution, IfOwning<Lu> = 0, class T = typename Lu::Scalar,
            std::enable_if_t<std::is_same_v<decltype(std::declval<Solution&>().data()), T*>, int> = 0>
  static void call(Original, const Lu& lu, const Load& b, Solution& x) {
    x = lu.permutationP() * b;
    const auto& exchanges = (lu.*Members<Lu>::exchanges).indices();
    dense::solve_by_lu<T>(kernel<Original, T>, view_of(lu.matrixLU()), exchanges.size() > 0 ? exchanges.coeff(0) : 0,
                          view_of(x));
  }
};

/// The product of the pivots has the determinant's derivative only while at most the last of them is zero.
struct EigenLuDeterminant : EigenLu {
  static constexpr const char* names = "Eigen::PartialPivLU::determinant";

  template <class Original, class Lu, class T = typename Lu::Scalar, IfReal<T> = 0>
  static T call(Original original, const Lu& lu) {
    const auto factors = view_of(lu.matrixLU());
    bool has_zero = false;
    for (Index i = 0; i + 1 < factors.rows; ++i) has_zero |= constant(factors(i, i)) == 0;
    return has_zero ? (lu.*Members<Lu>::sign) * dense::determinant_of_singular<T>(factors) : original(lu);
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail
