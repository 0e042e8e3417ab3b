// Dense Jacobians and Hessians of functions of one flat array.
#pragma once

#include <algorithm>
#include <ebb/detail/matrices/sweeps.hpp>
#include <functional>
#include <vector>

namespace ebb {

/// A function that computes a dense matrix at x. It overwrites `entries` with the matrix by rows, or with its diagonal.
using DenseMatrix = std::function<void(const double* x, double* entries)>;

/// A function that overwrites `product` with H v, where H is the Hessian at x. `product` must not overlap x or v.
using HessianProduct = std::function<void(const double* x, const double* v, double* product)>;

namespace detail {

inline void require_apart(const double* x, std::size_t n, const double* entries, std::size_t count) {
  const Region given(x, entries, n * sizeof(double));
  if (overlap(given.primal, given.bytes, given.companion, count * sizeof(double)))
    fail("a matrix overlaps the point at which it is wanted; give it storage of its own");
}

/// Fills the Jacobian by columns, or in reverse mode by rows. Each sweep computes as many as it has lanes.
template <class Sweep, bool Reverses, class G>
void fill_jacobian(G& g, std::size_t n, std::size_t m, const double* x, double* entries) {
  const std::size_t lanes = Sweep::lanes();
  const std::size_t seeded = Reverses ? m : n;
  const std::size_t found = Reverses ? n : m;
  std::vector<double> y(m);
  std::vector<double> seeds(seeded * lanes);
  std::vector<double> results(found * lanes);
  if (seeded > lanes) require_apart(x, n, entries, n * m);
  std::vector<double> first_y;
  Drift drift;
  for (std::size_t first = 0; first < seeded; first += lanes) {
    const std::size_t count = std::min(lanes, seeded - first);
    for (std::size_t lane = 0; lane < count; ++lane) seeds[((first + lane) * lanes) + lane] = 1;
    Sweep::run(g, x, y.data(), (Reverses ? results : seeds).data(), (Reverses ? seeds : results).data());
    if (first == 0 && seeded > lanes) first_y = y;
    if (first > 0) drift.add(first_y.data(), y.data(), m);
    for (std::size_t i = 0; i < found; ++i)
      for (std::size_t lane = 0; lane < count; ++lane)
        entries[Reverses ? ((first + lane) * n) + i : (i * n) + first + lane] = results[(i * lanes) + lane];
    for (std::vector<double>* buffer : {&y, &seeds, &results}) std::fill(buffer->begin(), buffer->end(), 0);
  }
  drift.require_none(Sweep::place(), [&](std::size_t i) { return terms_of(entries + (i * n), x, n); });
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

/// Runs `fill`, which calls g once for each of its n inputs, and checks that g gives the same value each time. The
/// sweeps omit all work that only the value needs, so the check uses a plain call before and after. `terms_of_row(i)`
/// is `terms_of` for row i of the matrix.
template <class G, class Fill, class TermsOfRow>
void fill_repeatably(G& g, const double* x, std::size_t n, const char* place, const Fill& fill,
                     const TermsOfRow& terms_of_row) {
  if (n < 2) return fill();
  const double before = g(x);
  fill();
  const double after = g(x);
  Drift drift;
  drift.add(&before, &after, 1);
  drift.require_none(place, [&](std::size_t) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += terms_of_row(i) * reach_of(x[i]);
    return sum;
  });
}

template <class Site, class G>
DenseMatrix make_hessian(G g, std::size_t n) {
  return [g = std::move(g), n](const double* x, double* entries) mutable {
    require_apart(x, n, entries, n * n);
    const auto fill = [&] {
      std::vector<double> unit(n);
      std::fill_n(entries, n * n, 0);
      for (std::size_t i = 0; i < n; ++i) {
        unit[i] = 1;
        SecondOrder<Site, G>::add_product(g, x, unit.data(), entries + (i * n));
        unit[i] = 0;
        for (std::size_t j = 0; j < i; ++j) entries[(j * n) + i] = entries[(i * n) + j];  // Make it exactly symmetric.
      }
    };
    fill_repeatably(g, x, n, SecondOrder<Site, G>::template place<Mode::gradient>(), fill,
                    [&](std::size_t i) { return terms_of(entries + (i * n), x, n); });
  };
}

template <class Site, class G>
DenseMatrix make_hessian_diagonal(G g, std::size_t n) {
  return [g = std::move(g), n](const double* x, double* entries) mutable {
    if (n > 1) require_apart(x, n, entries, n);
    const auto fill = [&] {
      std::vector<double> unit(n);
      for (std::size_t i = 0; i < n; ++i) {
        unit[i] = 1;
        entries[i] = SecondOrder<Site, G>::curvature(g, x, unit.data());
        unit[i] = 0;
      }
    };
    fill_repeatably(g, x, n, SecondOrder<Site, G>::template place<Mode::forward>(), fill,
                    [&](std::size_t i) { return terms_of(entries + i, x + i, 1); });
  };
}

}  // namespace detail

// Expands to the body of a request for a matrix. `Wrapper` is AsResidual or AsObjective.
#define EBB_DETAIL_MATRIX(make, Wrapper, ...)                                                             \
  if constexpr (std::is_same_v<Site, detail::Unresolved>) {                                               \
    detail::unresolved<Site>(f, __VA_ARGS__);                                                             \
  } else {                                                                                                \
    return detail::make<detail::AroundAll<Site, F>>(detail::Wrapper<Site, F>{std::move(f)}, __VA_ARGS__); \
  }

/// Returns a function that computes the m by n Jacobian of `f(const double* x, double* y)`. The shape decides between
/// forward and reverse mode.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
DenseMatrix jacobian(F f, detail::Dimension n, detail::Dimension m) {
  EBB_DETAIL_MATRIX(make_jacobian, AsResidual, n, m)
}

/// Returns a function that computes the n by n Hessian of `double f(const double* x)`.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
DenseMatrix hessian(F f, detail::Dimension n) {
  EBB_DETAIL_MATRIX(make_hessian, AsObjective, n)
}

/// Returns a function that computes the n diagonal entries of the Hessian of `double f(const double* x)`.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
DenseMatrix hessian_diagonal(F f, detail::Dimension n) {
  EBB_DETAIL_MATRIX(make_hessian_diagonal, AsObjective, n)
}

/// Returns a function that multiplies the Hessian of `double f(const double* x)` by a vector, without forming the
/// matrix.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
HessianProduct hvp(F f, detail::Dimension n) {
  EBB_DETAIL_MATRIX(make_hvp, AsObjective, n)
}

}  // namespace ebb
