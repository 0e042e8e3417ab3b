// Stand-ins for the places where Eigen's reflections, rotations and sparse views treat a zero specially.
#pragma once

#include <cmath>
#include <ebb/detail/stand_ins/adaptor.hpp>
#include <limits>
#include <utility>

namespace ebb::detail {

/// Returns the real and imaginary parts of a number. The imaginary part of a real number is 0.
template <class Number>
auto parts_of(const Number& z) {
  if constexpr (std::is_floating_point_v<Number>) {
    return std::pair(z, Number{0});
  } else {
    return std::pair(z.real(), z.imag());
  }
}

template <class Number>
auto squared_size(const Number& z) {
  const auto [real, imaginary] = parts_of(z);
  return std::is_floating_point_v<Number> ? real * real : (real * real) + (imaginary * imaginary);
}

template <class Number>
bool is_exactly(const Number& z, int value) {
  return constant(parts_of(z).first) == value && constant(parts_of(z).second) == 0;
}

template <class Vector>
bool is_all_zero(const Vector& vector, std::ptrdiff_t first = 0) {
  for (std::ptrdiff_t i = first; i < vector.size(); ++i)
    if (!is_exactly(vector.coeff(i), 0)) return false;
  return true;
}

/// Returns the same rotation, but makes its derivative an error if the axis came from normalising a zero vector.
template <class AngleAxis>
AngleAxis with_checked_axis(AngleAxis turn) {
  turn.angle() = checked(turn.angle(), is_all_zero(turn.axis()), turn.axis().sum(),
                         "a rotation about an axis of zero has lost the derivative of its direction; for a rotation "
                         "vector v near zero, use Quaterniond(1, v.x() / 2, v.y() / 2, v.z() / 2).normalized()");
  return turn;
}

namespace stand_ins {

/// Eigen skips the reflection of a column that is already triangular, although it reflects every nearby column. This
/// stand-in reflects such a column too, which changes the signs of a row of R and a column of Q, but no solution.
struct EigenHouseholder {
  static constexpr const char* names = "Eigen::MatrixBase::makeHouseholder";

  template <class Original, class Column, class Essential, class Number, class T, IfReal<T> = 0>
  static void call(Original original, const Column& column, Essential& essential, Number& tau, T& beta) {
    const Number first = column.coeff(0);
    const auto [real, imaginary] = parts_of(first);
    const std::ptrdiff_t size = column.size();
    T tail = imaginary * imaginary;
    for (std::ptrdiff_t i = 1; i < size; ++i) tail += squared_size(column.coeff(i));
    constexpr T tiny = std::numeric_limits<T>::min();
    if ((size == 1 && std::is_same_v<Number, T>) || tail > tiny || real * real <= tiny || derivative_order(tail) == 0)
      return original(column, essential, tau, beta);
    beta = std::copysign(std::sqrt((real * real) + tail), -constant(real));
    for (std::ptrdiff_t i = 1; i < size; ++i) essential.coeffRef(i - 1) = column.coeff(i) / (first - beta);
    tau = (beta - ((2 * real) - first)) / beta;  // 2 * real - first is the conjugate of `first`.
  }
};

/// Makes it an error to differentiate factors whose signs EigenHouseholder has changed, if the user asks for them.
struct EigenFactors {
  static constexpr const char* names =
      "Eigen::HouseholderQR::matrixQR Eigen::HouseholderQR::householderQ Eigen::ColPivHouseholderQR::matrixQR "
      "Eigen::ColPivHouseholderQR::matrixR Eigen::ColPivHouseholderQR::matrixQ "
      "Eigen::ColPivHouseholderQR::householderQ "
      "Eigen::FullPivHouseholderQR::matrixQR Eigen::FullPivHouseholderQR::matrixQ";
  static constexpr const char* callers = "users";

  template <class Original, class Qr, class T = typename Qr::MatrixType::RealScalar, IfReal<T> = 0>
  static decltype(auto) call(Original original, const Qr& qr) {
    const auto& factors = qr.*Members<Qr>::factors;
    bool has_jump = false;
    for (std::ptrdiff_t j = 0; j < qr.hCoeffs().size(); ++j)
      has_jump |= is_exactly(qr.hCoeffs().coeff(j), 2) && is_all_zero(factors.col(j), j + 1);
    return original(
        *checked(&qr, has_jump, parts_of(qr.hCoeffs().sum()).first,
                 "Eigen's factors Q and R jump in sign where a column is already triangular; use solve() or "
                 "logAbsDeterminant(), or take R from the Cholesky factorisation of A' A"));
  }

 private:
  template <class Qr>
  struct Members : Qr {
    static constexpr auto factors = &Members::m_qr;
  };
};

struct EigenAxisOfQuaternion {
  static constexpr const char* names = "Eigen::AngleAxis::operator=";

  template <class Original, class AngleAxis, class Quaternion, class T = typename AngleAxis::Scalar, IfReal<T> = 0,
            class = decltype(std::declval<Quaternion>().vec())>
  static AngleAxis& call(Original original, AngleAxis& turn, const Quaternion& q) {
    original(turn, q);
    const bool is_identity = is_all_zero(q.vec());
    const auto check = [&](T& entry) {
      entry = checked(entry, is_identity, q.x() + q.y() + q.z(),
                      "the axis of the identity has no derivative; for the rotation vector of a quaternion q near it, "
                      "use 2 * q.vec() / q.w()");
    };
    // The calls are unrolled so that the analysis can tell that the angle is not touched.
    check(turn.axis().x());
    check(turn.axis().y());
    check(turn.axis().z());
    return turn;
  }
};

struct EigenRotationAboutAxis {
  static constexpr const char* names = "Eigen::AngleAxis::toRotationMatrix Eigen::QuaternionBase::operator=";

  template <class Original, class AngleAxis, IfReal<typename AngleAxis::Scalar> = 0>
  static auto call(Original original, const AngleAxis& turn) {
    return original(with_checked_axis(turn));
  }

  template <class Original, class Quaternion, class AngleAxis, IfReal<typename AngleAxis::Scalar> = 0,
            class = decltype(std::declval<AngleAxis>().axis())>
  static decltype(auto) call(Original original, Quaternion& q, const AngleAxis& turn) {
    return original(q, with_checked_axis(turn));
  }
};

/// Keeps an active entry that happens to be zero in the pattern. Eigen drops entries whose magnitude is at most
/// reference * epsilon, and none is at most 1 * -1.
struct EigenSparseView {
  static constexpr const char* names = "Eigen::MatrixBase::sparseView";

  template <class Original, class Matrix, class T, IfReal<T> = 0>
  static auto call(Original original, const Matrix& matrix, const T& reference, const T& epsilon) {
    const bool keeps_all = constant(reference) == 0 && derivative_order(matrix.sum()) > 0;
    return original(matrix, keeps_all ? 1 : reference, keeps_all ? -1 : epsilon);
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail
