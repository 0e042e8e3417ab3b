// Stand-ins for LAPACK's symmetric eigenproblems and singular value decompositions. The library computes the values,
// from copies that have no derivatives.
#pragma once

#include <ebb/detail/dense/spectrum.hpp>
#include <ebb/detail/stand_ins/lapack_calls.hpp>

namespace ebb::detail::blas {

/// Calls the library with a workspace of the size that it asks for. `call(work, size)` returns the status.
template <class T, class Integer, class Call>
Index with_workspace(const Call& call) {
  T wanted = 0;
  call(&wanted, Integer{-1});
  std::vector<T> work(static_cast<std::size_t>(wanted * (1 + std::numeric_limits<T>::epsilon())));
  return call(work.data(), static_cast<Integer>(work.size()));
}

/// Calls a Fortran function, and appends the lengths of its one-letter strings if the program's declaration has them.
template <class Original, class... Arguments>
void call_fortran(Arguments... arguments) {
  if constexpr (std::is_invocable_v<Original, Arguments...>) {
    Original()(arguments...);
  } else {
    call_fortran<Original>(arguments..., 1);
  }
}

/// The `Library` of a dense::Spectrum. It calls `syev`, or `syevd` with `Divides`. `Integer` is void for C's
/// convention.
template <class Original, class T, class Integer, bool Divides>
struct SymmetricLibrary {
  Index operator()(View<const T> a, T* values, T* vectors) const {
    constexpr int column_major = 102;
    dense::Matrix<T> own(a);
    char job = vectors ? 'V' : 'N';
    char part = 'L';
    Index status = 0;
    if constexpr (std::is_void_v<Integer>) {
      status = Original()(column_major, job, part, a.rows, &own(0, 0), a.rows, values);
    } else {
      status = with_workspace<T, Integer>([&](T* work, Integer size) {
        auto n = static_cast<Integer>(a.rows);
        Integer info = 0;
        Integer count = (5 * n) + 3;
        if constexpr (Divides) {
          call_fortran<Original>(&job, &part, &n, &own(0, 0), &n, values, work, &size,
                                 std::vector<Integer>(count).data(), &count, &info);
        } else {
          call_fortran<Original>(&job, &part, &n, &own(0, 0), &n, values, work, &size, &info);
        }
        return info;
      });
    }
    if (vectors) std::copy_n(&own(0, 0), a.rows * a.rows, vectors);
    return status;
  }
};

/// Calls `gesvd`, or `gesdd` with `Divides`. `job` is 'S' for the thin vectors and 'A' for all.
template <class Original, class T, class Integer, bool Divides>
struct SingularLibrary {
  Index operator()(View<const T> a, char job, T* values, T* u, T* vt) const {
    constexpr int column_major = 102;
    dense::Matrix<T> own(a);
    const Index least = std::min(a.rows, a.columns);
    const Index vt_rows = job == 'A' ? a.columns : least;
    if constexpr (std::is_void_v<Integer> && Divides) {
      return Original()(column_major, job, a.rows, a.columns, &own(0, 0), a.rows, values, u, a.rows, vt, vt_rows);
    } else if constexpr (std::is_void_v<Integer>) {
      return Original()(column_major, job, job, a.rows, a.columns, &own(0, 0), a.rows, values, u, a.rows, vt, vt_rows,
                        std::vector<T>(least).data());
    } else {
      return with_workspace<T, Integer>([&](T* work, Integer size) {
        auto m = static_cast<Integer>(a.rows);
        auto n = static_cast<Integer>(a.columns);
        auto ldvt = static_cast<Integer>(vt_rows);
        Integer info = 0;
        if constexpr (Divides) {
          call_fortran<Original>(&job, &m, &n, &own(0, 0), &m, values, u, &m, vt, &ldvt, work, &size,
                                 std::vector<Integer>(8 * least).data(), &info);
        } else {
          call_fortran<Original>(&job, &job, &m, &n, &own(0, 0), &m, values, u, &m, vt, &ldvt, work, &size, &info);
        }
        return info;
      });
    }
  }
};

/// Instantiates Lapack with `Routine<Original, Integer>`, so that the routine can call the library.
template <template <class, class> class Routine>
struct CallingLapack {
  template <class Original, class First, class... Rest>
  static void call(Original original, First* first, Rest... rest) {
    using Status = std::tuple_element_t<last_position<std::is_pointer, Rest...>(), std::tuple<Rest...>>;
    Lapack<Routine<Original, std::remove_pointer_t<Status>>, true>::call(original, first, rest...);
  }

  template <class Original, class... Rest>
  static Index call(Original original, int order, Rest... rest) {
    return Lapack<Routine<Original, void>>::call(original, order, rest...);
  }
};

template <bool Divides>
struct Symmetric {
  template <class Original, class Integer>
  struct Routine {
    template <class T, class... Rest>
    static Index run(Order order, Flag job, Flag part, Count n, T* data, Count lda, T* values, Rest...) {
      const View<T> a = order.matrix(n, n, data, lda);
      return dense::diagonalise<SymmetricLibrary<Original, T, Integer, Divides>>(
          kernel<T>, a.transposed_if(part.is('U')), values, a.block(0, 0, job.is('V') ? a.rows : 0, n));
    }
  };
};

/// Computes a singular value decomposition with its derivatives. Each job is 'A' for all vectors, 'S' for the thin
/// ones, 'O' for vectors that overwrite A, or 'N' for none.
template <class Library, class T>
Index decompose_singular(View<T> a, T* values, Flag left_job, View<T> u, Flag right_job, View<T> v) {
  if (a.is_empty()) return 0;
  const Index least = std::min(a.rows, a.columns);
  const bool wants_all = left_job.is('A') || right_job.is('A');
  dense::Matrix<T> given(a);
  dense::Matrix<T> left(a.rows, wants_all ? a.rows : least);
  dense::Matrix<T> right(wants_all ? a.columns : least, a.columns);
  std::vector<T> found(least);
  const Index status =
      call_passively<Library>(given.view(), wants_all ? 'A' : 'S', found.data(), &left(0, 0), &right(0, 0));
  std::copy(found.begin(), found.end(), values);
  const T witness = dense::witness_of<T>(given.view());
  for (const bool is_left : {true, false}) {
    const Flag job = is_left ? left_job : right_job;
    if (status != 0 || (job.is('N') && is_left)) continue;
    const View<T> vectors = is_left ? left.view() : right.view().transposed();
    const auto pairs =
        dense::refine_singular(given.view().transposed_if(is_left), values, vectors, !job.is('N'), witness);
    const View<T> room = job.is('O') ? a.transposed_if(!is_left) : (is_left ? u : v);
    if (!job.is('N'))
      pairs.copy_checked(pairs.vectors(), room.block(0, 0, room.rows, job.is('A') ? room.rows : least), witness);
  }
  return status;
}

template <class Original, class Integer>
struct Gesvd {
  template <class T, class... Rest>
  static Index run(Order order, Flag left, Flag right, Count m, Count n, T* a, Count lda, T* values, T* u, Count ldu,
                   T* vt, Count ldvt, Rest...) {
    return decompose_singular<SingularLibrary<Original, T, Integer, false>>(order.matrix(m, n, a, lda), values, left,
                                                                            order.matrix(m, m, u, ldu), right,
                                                                            order.matrix(n, n, vt, ldvt).transposed());
  }
};

/// In `gesdd`, the job 'O' overwrites A with the longer vectors.
template <class Original, class Integer>
struct Gesdd {
  template <class T, class... Rest>
  static Index run(Order order, Flag job, Count m, Count n, T* a, Count lda, T* values, T* u, Count ldu, T* vt,
                   Count ldvt, Rest...) {
    return decompose_singular<SingularLibrary<Original, T, Integer, true>>(
        order.matrix(m, n, a, lda), values, job.is('O') && m < n ? 'S' : job, order.matrix(m, m, u, ldu),
        job.is('O') && m >= n ? 'S' : job, order.matrix(n, n, vt, ldvt).transposed());
  }
};

}  // namespace ebb::detail::blas

namespace ebb::detail::stand_ins {

struct LapackSyev : blas::CallingLapack<blas::Symmetric<false>::Routine> {
  EBB_DETAIL_LAPACK(syev);
};
struct LapackSyevd : blas::CallingLapack<blas::Symmetric<true>::Routine> {
  EBB_DETAIL_LAPACK(syevd);
};
struct LapackGesvd : blas::CallingLapack<blas::Gesvd> {
  EBB_DETAIL_LAPACK(gesvd);
};
struct LapackGesdd : blas::CallingLapack<blas::Gesdd> {
  EBB_DETAIL_LAPACK(gesdd);
};

}  // namespace ebb::detail::stand_ins
