// Differentiates the solutions of equations by the implicit function theorem.
//
// Each function returns the solution `x` that it is given, with the derivatives of the exact solution. `x` is a number,
// or a container with `size()` and `[]`. The callable takes and returns that same type.
#pragma once

#include <ebb/detail/maths/linear_systems.hpp>
#include <ebb/detail/maths/scalar_root.hpp>
#include <ebb/sparse.hpp>

namespace ebb {
namespace detail {

/// Factorises `matrix`, and returns the handle of its LinearSystem, or 0 if the matrix is singular.
SystemHandle factorise(const Csr& matrix);

template <class Residual, class Vector>
EBB_CONSTANT SystemHandle factorise_jacobian(const Residual& residual, const Vector& x) {
  const auto size = static_cast<std::size_t>(x.size());
  const auto flat = [&](const double* unknowns, double* residuals) {
    Vector at = x;
    for (std::size_t i = 0; i < size; ++i) at[i] = unknowns[i];
    const Vector found = residual(std::as_const(at));
    for (std::size_t i = 0; i < size; ++i) residuals[i] = found[i];
  };
  std::vector<double> point(size);
  for (std::size_t i = 0; i < size; ++i) point[i] = x[i];
  return factorise(sparse_jacobian(flat, size, size)(point.data()));
}

template <class Residual, class Vector>
Vector vector_root(const Residual& residual, Vector x) {
  const auto size = static_cast<std::size_t>(x.size());
  for (std::size_t i = 0; i < size; ++i) x[i] = constant(x[i]);
  Vector rest = residual(std::as_const(x));
  double witness = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(size, rest.size()); ++i) witness += rest[i];
  const int order = derivative_order(witness);
  if (order == 0 || size == 0) return x;
  if (static_cast<std::size_t>(rest.size()) != size)
    return *checked(&x, true, witness, "the residual must have one entry for each unknown");
  const SharedSystem system(factorise_jacobian(residual, x));
  for (int step = 0; step < order; ++step) {
    if (step > 0) rest = residual(std::as_const(x));
    correct_solution(system, rest, x);
  }
  return *checked(&x, system.handle() == 0, witness, singular_equation);
}

/// Returns a - b, in the type of b.
template <class A, class X>
X difference(const A& a, X b) {
  if constexpr (std::is_floating_point_v<X>) {
    return a - b;
  } else {
    X rest = a;
    for (std::size_t i = 0; i < std::min<std::size_t>(rest.size(), b.size()); ++i) rest[i] -= b[i];
    return rest;
  }
}

}  // namespace detail

/// Returns `x` with the derivatives of the root of `residual`. `x` must already solve `residual(x) == 0`. It is a
/// number, or a container with `size()` and `[]`.
template <class Residual, class X>
X root(const Residual& residual, X x) {
  if constexpr (std::is_floating_point_v<X>) {
    return detail::scalar_root(residual, x);
  } else {
    return detail::vector_root(residual, std::move(x));
  }
}

/// Returns `x` with the derivatives of the fixed point of `step`. `x` must already solve `step(x) == x`.
template <class Step, class X>
X fixed_point(const Step& step, X x) {
  return root([&step](const X& at) { return detail::difference(step(at), at); }, std::move(x));
}

/// Returns `x` with the derivatives of the solution of a linear system. `x` must already solve `multiply(x) == b`.
template <class Multiply, class X>
X linear_solve(const Multiply& multiply, const X& b, X x) {
  return root([&](const X& at) { return detail::difference(multiply(at), b); }, std::move(x));
}

}  // namespace ebb
