// Makes an Ipopt problem with exact sparse derivatives from an objective and constraints written for plain doubles.
#pragma once

#include <IpIpoptApplication.hpp>
#include <IpTNLP.hpp>
#include <cmath>
#include <ebb/ebb.hpp>
#include <exception>
#include <numeric>
#include <random>

namespace ebb {
namespace detail {

struct Objective {
  std::function<double(const double* x)> value;
  std::function<void(const double* x, double* sums)> add_gradient;
  std::function<SparseMatrix(std::size_t n)> hessian;
};

struct Constraints {
  std::size_t count = 0;
  std::function<void(const double* x, double* y)> value;
  std::function<SparseMatrix(std::size_t n)> jacobian;
  std::function<SparseMatrix(std::size_t n, const std::vector<double>* multipliers)> hessian;
};

template <class Site, class G>
Objective make_objective(const G& g) {
  return {g,
          [g = g](const double* x, double* sums) mutable {
            GradientCall<G, double(const double*)>::template entry<Site>(&g, x, sums);
          },
          [g](std::size_t n) { return make_sparse_hessian<Site>(g, n); }};
}

/// Computes the sum of the constraints, each times its multiplier.
template <class G>
struct Weighted {
  G g;
  const std::vector<double>* multipliers;

  double operator()(const double* x) const {
    std::vector<double> y(multipliers->size());
    g(x, y.data());
    return std::inner_product(y.begin(), y.end(), multipliers->begin(), 0.0);
  }
};

template <class Site, class G>
Constraints make_constraints(const G& g, std::size_t m) {
  return {m, g, [g, m](std::size_t n) { return make_sparse_jacobian<Site>(g, n, m); },
          [g](std::size_t n, const std::vector<double>* multipliers) {
            return make_sparse_hessian<Site>(Weighted<G>{g, multipliers}, n);
          }};
}

/// Presents a sparse matrix as Ipopt's triplets (row, column, value). The rows and columns are fixed during a solve.
class Triplets {
 public:
  enum class Part : std::uint8_t { whole, lower_triangle };

  Triplets(SparseMatrix matrix, Part part) : matrix_(std::move(matrix)), part_(part) {}

  void add_pattern_at(const double* x) { pattern_ = &matrix_.add_pattern_at(x); }

  /// Fixes the sparsity pattern for a solve, and returns the number of triplets.
  int fix_pattern() {
    fixed_entries_ = pattern_->column.size();
    int count = 0;
    for_each_entry([&](int, int) { ++count; });
    return count;
  }

  /// `write_places` and `write_values` advance their pointers past what they write.
  void write_places(Ipopt::Index*& rows, Ipopt::Index*& columns) const {
    for_each_entry([&](int row, int entry) {
      *rows++ = row;
      *columns++ = pattern_->column[entry];
    });
  }

  void write_values(const double* x, double factor, double*& values) {
    pattern_ = &matrix_(x);
    if (pattern_->column.size() != fixed_entries_)
      fail(
          "the sparsity pattern grew at a point where the model takes a new branch, but Ipopt needs a fixed one. The "
          "new entries are kept, so solve again; or first call add_pattern_at with a point on each branch");
    for_each_entry([&](int, int entry) { *values++ = factor == 0 ? 0 : factor * pattern_->value[entry]; });
  }

 private:
  template <class Use>
  void for_each_entry(const Use& use) const {
    for (int row = 0; row < pattern_->rows; ++row)
      for (int entry = pattern_->row_start[row]; entry < pattern_->row_start[row + 1]; ++entry)
        if (part_ == Part::whole || pattern_->column[entry] <= row) use(row, entry);
  }

  SparseMatrix matrix_;
  Part part_;
  const Csr* pattern_ = nullptr;
  std::size_t fixed_entries_ = 0;
};

}  // namespace detail

namespace ipopt {

/// Makes a Problem's objective from `double f(const double* x)`, which is to be minimised.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::Objective objective(F f) {
  if constexpr (std::is_same_v<Site, detail::Unresolved>) {
    detail::unresolved<Site>(f);
  } else {
    return detail::make_objective<detail::AroundAll<Site, F>>(detail::AsObjective<Site, F>{std::move(f)});
  }
}

/// Makes a Problem's constraints from `f(const double* x, double* y)`, which writes m values to y.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::Constraints constraints(F f, detail::Dimension m) {
  EBB_DETAIL_MATRIX(make_constraints, AsResidual, m)
}

/// An optimisation problem for Ipopt. Create it with `new`, and hold it in an `Ipopt::SmartPtr`.
class Problem : public Ipopt::TNLP {
  using Index = Ipopt::Index;
  using Vector = std::vector<double>;

 public:
  Problem(Vector start, detail::Objective objective, detail::Constraints constraints = {})
      : x(std::move(start)),
        lower(x.size(), -HUGE_VAL),
        upper(x.size(), HUGE_VAL),
        constraint_lower(constraints.count),
        constraint_upper(constraints.count),
        multipliers(constraints.count),
        inputs_(detail::Dimension(x.size())),
        objective_(std::move(objective)),
        constraints_(std::move(constraints)),
        weights_(constraints_.count) {
    using Part = detail::Triplets::Part;
    matrices_.emplace_back(objective_.hessian(inputs_), Part::lower_triangle);
    if (!has_constraints()) return;
    matrices_.emplace_back(constraints_.hessian(inputs_, &weights_), Part::lower_triangle);
    matrices_.emplace_back(constraints_.jacobian(inputs_), Part::whole);
  }

  Vector x;  ///< The starting point, and after a solve the solution.
  Vector lower;
  Vector upper;
  Vector constraint_lower;  ///< Both bounds start at zero, which makes the constraints equations.
  Vector constraint_upper;
  int probes = 8;  ///< The number of points within the bounds that are searched for branches before a solve.

  double value = NAN;  ///< The objective at the solution. `multipliers` holds the constraints' multipliers there.
  Vector multipliers;

  /// Adds the entries that the model has at `point` to the sparsity patterns.
  void add_pattern_at(const double* point) {
    for (std::size_t index = wants_hessian_ ? objective_hessian : constraints_jacobian; index < matrices_.size();
         ++index)
      matrices_[index].add_pattern_at(point);
  }

  /// Solves the problem like `application.OptimizeTNLP(this)`, but rethrows an exception from the model or from Ebb.
  /// It also builds no Hessian if Ipopt approximates it.
  Ipopt::ApplicationReturnStatus solve(Ipopt::IpoptApplication& application) {
    if (ReferenceCount() == 0) detail::fail("make an ebb::ipopt::Problem with new, and hold it in an Ipopt::SmartPtr");
    failure_ = nullptr;
    std::string approximation;
    application.Options()->GetStringValue("hessian_approximation", approximation, "");
    wants_hessian_ = approximation != "limited-memory";
    const Ipopt::ApplicationReturnStatus status = application.OptimizeTNLP(this);
    wants_hessian_ = true;
    if (failure_) std::rethrow_exception(failure_);
    return status;
  }

  bool get_nlp_info(Index& n, Index& m, Index& jacobian_entries, Index& hessian_entries,
                    IndexStyleEnum& style) override {
    return guarded([&] {
      check_sizes();
      add_pattern_at(x.data());
      probe();
      n = static_cast<Index>(inputs_);
      m = static_cast<Index>(constraints_.count);
      hessian_entries = wants_hessian_ ? matrices_[objective_hessian].fix_pattern() : 0;
      if (wants_hessian_ && has_constraints()) hessian_entries += matrices_[constraints_hessian].fix_pattern();
      jacobian_entries = has_constraints() ? matrices_[constraints_jacobian].fix_pattern() : 0;
      style = C_STYLE;
    });
  }

  bool get_bounds_info(Index n, double* x_lower, double* x_upper, Index m, double* y_lower, double* y_upper) override {
    std::copy_n(lower.begin(), n, x_lower);
    std::copy_n(upper.begin(), n, x_upper);
    std::copy_n(constraint_lower.begin(), m, y_lower);
    std::copy_n(constraint_upper.begin(), m, y_upper);
    return true;
  }

  bool get_starting_point(Index n, bool wants_x, double* start, bool wants_bound_multipliers, double* /*lower*/,
                          double* /*upper*/, Index /*m*/, bool wants_multipliers, double* /*multipliers*/) override {
    if (wants_x) std::copy_n(x.begin(), n, start);
    return !wants_bound_multipliers && !wants_multipliers;
  }

  bool eval_f(Index /*n*/, const double* at, bool /*is_new*/, double& result) override {
    return guarded([&] { result = objective_.value(at); });
  }

  bool eval_grad_f(Index n, const double* at, bool /*is_new*/, double* gradient) override {
    std::fill_n(gradient, n, 0);
    return guarded([&] { objective_.add_gradient(at, gradient); });
  }

  bool eval_g(Index /*n*/, const double* at, bool /*is_new*/, Index m, double* y) override {
    std::fill_n(y, m, 0);
    return !has_constraints() || guarded([&] { constraints_.value(at, y); });
  }

  bool eval_jac_g(Index /*n*/, const double* at, bool /*is_new*/, Index /*m*/, Index /*entries*/, Index* rows,
                  Index* columns, double* values) override {
    if (!has_constraints()) return true;
    if (values) return guarded([&] { matrices_[constraints_jacobian].write_values(at, 1, values); });
    matrices_[constraints_jacobian].write_places(rows, columns);
    return true;
  }

  /// Writes the triplets of both Hessians one after the other, since Ipopt adds up those with the same row and column.
  bool eval_h(Index /*n*/, const double* at, bool /*is_new*/, double factor, Index m, const double* weights,
              bool /*are_new*/, Index /*entries*/, Index* rows, Index* columns, double* values) override {
    if (!wants_hessian_) return false;
    if (!values) {
      matrices_[objective_hessian].write_places(rows, columns);
      if (has_constraints()) matrices_[constraints_hessian].write_places(rows, columns);
      return true;
    }
    std::copy_n(weights, m, weights_.begin());
    return guarded([&] {
      matrices_[objective_hessian].write_values(at, factor, values);
      if (has_constraints()) matrices_[constraints_hessian].write_values(at, 1, values);
    });
  }

  void finalize_solution(Ipopt::SolverReturn /*status*/, Index n, const double* solution, const double* /*lower*/,
                         const double* /*upper*/, Index m, const double* /*y*/, const double* weights, double result,
                         const Ipopt::IpoptData* /*data*/, Ipopt::IpoptCalculatedQuantities* /*derived*/) override {
    x.assign(solution, solution + n);
    multipliers.assign(weights, weights + m);
    value = result;
  }

 private:
  enum Matrix : std::uint8_t { objective_hessian, constraints_hessian, constraints_jacobian };

  [[nodiscard]] bool has_constraints() const { return constraints_.count > 0; }

  void check_sizes() const {
    if (x.size() != inputs_ || lower.size() != inputs_ || upper.size() != inputs_)
      detail::fail("ebb::ipopt::Problem: x, lower and upper must keep the size of the starting point");
    if (constraint_lower.size() != constraints_.count || constraint_upper.size() != constraints_.count)
      detail::fail("ebb::ipopt::Problem: constraint_lower and constraint_upper need one entry for each constraint");
  }

  /// Extends the patterns at sample points. The points come in opposite pairs, so that they fall on both sides of a
  /// comparison. The first pair lies near two corners of the bounds.
  void probe() {
    std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): every run must find the same pattern
    Vector fractions(inputs_, 1e-3);
    Vector point(inputs_);
    for (int made = 0; made < probes; ++made) {
      for (std::size_t i = 0; i < inputs_; ++i) {
        if (made > 0) fractions[i] = made % 2 == 1 ? 1 - fractions[i] : std::uniform_real_distribution<>()(random);
        constexpr double unbounded = 1e19;  // Ipopt treats a bound of this size as infinite.
        const double centre = std::fmax(lower[i], std::fmin(x[i], upper[i]));
        const double reach = 4 * (1 + std::fabs(centre));
        const double low = lower[i] > -unbounded ? lower[i] : centre - reach;
        const double high = upper[i] < unbounded ? upper[i] : centre + reach;
        point[i] = low + (fractions[i] * (high - low));
      }
      try {
        add_pattern_at(point.data());
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the model need not be defined there
      }
    }
  }

  /// Runs `work`, and converts an exception to an IpoptException, because Ipopt prints the text of no other kind.
  template <class Work>
  bool guarded(const Work& work) {
    try {
      work();
      return true;
    } catch (const std::exception& error) {
      failure_ = std::current_exception();
      throw Ipopt::IpoptException(error.what(), __FILE__, __LINE__);
    }
  }

  std::size_t inputs_;
  detail::Objective objective_;
  detail::Constraints constraints_;
  Vector weights_;
  std::vector<detail::Triplets> matrices_;
  bool wants_hessian_ = true;  ///< It is false during a solve in which Ipopt approximates the Hessian.
  std::exception_ptr failure_;
};

}  // namespace ipopt
}  // namespace ebb
