// Dense Jacobians and Hessians of functions of one flat array.
#pragma once

#include <algorithm>
#include <ebb/detail/sweeps.hpp>
#include <functional>
#include <vector>

namespace ebb {

/// Takes x, and overwrites a matrix by rows, or a diagonal.
using DenseMatrix = std::function<void(const double* x, double* entries)>;

/// Takes x and v, and overwrites H v.
using HessianProduct = std::function<void(const double* x, const double* v, double* product)>;

namespace detail {

/// Sweeps over the columns, or in reverse over the rows, as many at a time as there are lanes.
template <class Sweep, bool Reverses, class G>
void fill_jacobian(G& g, std::size_t n, std::size_t m, const double* x, double* entries) {
  const std::size_t lanes = Sweep::lanes();
  const std::size_t seeded = Reverses ? m : n;
  const std::size_t found = Reverses ? n : m;
  std::vector<double> y(m);
  std::vector<double> seeds(seeded * lanes);
  std::vector<double> results(found * lanes);
  for (std::size_t first = 0; first < seeded; first += lanes) {
    const std::size_t count = std::min(lanes, seeded - first);
    for (std::size_t lane = 0; lane < count; ++lane) seeds[((first + lane) * lanes) + lane] = 1;
    Sweep::run(g, x, y.data(), (Reverses ? results : seeds).data(), (Reverses ? seeds : results).data());
    for (std::size_t i = 0; i < found; ++i)
      for (std::size_t lane = 0; lane < count; ++lane)
        entries[Reverses ? ((first + lane) * n) + i : (i * n) + first + lane] = results[(i * lanes) + lane];
    for (std::vector<double>* buffer : {&y, &seeds, &results}) std::fill(buffer->begin(), buffer->end(), 0);
  }
}

template <class Site, class G>
DenseMatrix make_jacobian(G g, std::size_t n, std::size_t m) {
  return [g = std::move(g), n, m](const double* x, double* entries) mutable {
    using Forward = ForwardSweep<Site, G>;
    using Reverse = ReverseSweep<Site, G>;
    if (sweeps_for(n, Forward::lanes()) <= reverse_cost * sweeps_for(m, Reverse::lanes())) {
      fill_jacobian<Forward, false>(g, n, m, x, entries);
    } else {
      fill_jacobian<Reverse, true>(g, n, m, x, entries);
    }
  };
}

template <class Site, class G>
HessianProduct make_hvp(G g, std::size_t n) {
  return [g = std::move(g), n](const double* x, const double* v, double* product) mutable {
    const Region found(product, nullptr, n * sizeof(double));
    for (const Region& given : {Region(x, nullptr, found.bytes), Region(v, nullptr, found.bytes)})
      if (overlap(found.primal, found.bytes, given.primal, given.bytes))
        fail("the result of ebb::hvp overlaps its point or its direction; give it storage of its own");
    std::fill_n(product, n, 0);
    if (n > 0) SecondOrder<Site, G>::add_product(g, x, v, product);
  };
}

template <class Site, class G>
DenseMatrix make_hessian(G g, std::size_t n) {
  return [g = std::move(g), n](const double* x, double* entries) mutable {
    std::vector<double> unit(n);
    std::fill_n(entries, n * n, 0);
    for (std::size_t i = 0; i < n; ++i) {
      unit[i] = 1;
      SecondOrder<Site, G>::add_product(g, x, unit.data(), entries + (i * n));
      unit[i] = 0;
      for (std::size_t j = 0; j < i; ++j) entries[(j * n) + i] = entries[(i * n) + j];  // symmetric to the last bit
    }
  };
}

template <class Site, class G>
DenseMatrix make_hessian_diagonal(G g, std::size_t n) {
  return [g = std::move(g), n](const double* x, double* entries) mutable {
    std::vector<double> unit(n);
    for (std::size_t i = 0; i < n; ++i) {
      unit[i] = 1;
      entries[i] = SecondOrder<Site, G>::curvature(g, x, unit.data());
      unit[i] = 0;
    }
  };
}

}  // namespace detail

// The body of a request. `Wrapper` is AsResidual or AsObjective.
#define EBB_DETAIL_MATRIX(make, Wrapper, ...)                                                             \
  if constexpr (std::is_same_v<Site, detail::Unresolved>) {                                               \
    detail::unresolved<Site>(f, __VA_ARGS__);                                                             \
  } else {                                                                                                \
    return detail::make<detail::AroundAll<Site, F>>(detail::Wrapper<Site, F>{std::move(f)}, __VA_ARGS__); \
  }

/// The m by n Jacobian of `f(const double* x, double* y)`, in forward or reverse mode by its shape.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
DenseMatrix jacobian(F f, detail::Count n, detail::Count m) {
  EBB_DETAIL_MATRIX(make_jacobian, AsResidual, n, m)
}

/// The n by n Hessian of `double f(const double* x)`.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
DenseMatrix hessian(F f, detail::Count n) {
  EBB_DETAIL_MATRIX(make_hessian, AsObjective, n)
}

/// Its n diagonal entries.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
DenseMatrix hessian_diagonal(F f, detail::Count n) {
  EBB_DETAIL_MATRIX(make_hessian_diagonal, AsObjective, n)
}

/// Its product with a vector.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
HessianProduct hvp(F f, detail::Count n) {
  EBB_DETAIL_MATRIX(make_hvp, AsObjective, n)
}

}  // namespace ebb
