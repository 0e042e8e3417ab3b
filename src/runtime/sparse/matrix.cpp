// Evaluates a sparse Jacobian or Hessian. Each call takes these steps:
//
// 1. It hashes how the outputs depend on the inputs at this point. For a new hash it records a Graph, and adds that
//    graph's entries to the pattern.
// 2. It colours the pattern again if the pattern has grown.
// 3. It runs the sweeps for all colours, and copies each entry from the sweep of its colour.
// 4. It checks that the function gave the same outputs in every sweep.
//
// Processes that communicate in the function take these steps together; see company.hpp.
#include <ebb/sparse.hpp>
#include <optional>
#include <unordered_set>

#include "runtime/sparse/colouring.hpp"
#include "runtime/sparse/company.hpp"

namespace ebb {
namespace detail {
namespace {

/// Unlike `assign`, this compiles to one call of memset.
void set_zeros(std::vector<double>& numbers, std::size_t count) {
  numbers.clear();
  numbers.resize(count);
}

}  // namespace

class SparseEngine {
  using Sweep = SparseModel::Sweep;

 public:
  explicit SparseEngine(SparseModel model)
      : model_(std::move(model)),
        pattern_{model_.inputs, std::vector<int>((is_hessian() ? model_.inputs : model_.outputs) + 1)},
        input_sets_(model_.inputs) {
    for (std::size_t j = 0; j < model_.inputs; ++j) put_name(input_sets_[j], j + 1);
    matrix_.rows = static_cast<int>(pattern_.rows());
    matrix_.columns = static_cast<int>(pattern_.columns);
    matrix_.row_start = pattern_.row_start;
  }

  const Csr& add_pattern_at(const double* x) {
    Boundary boundary;
    const std::uint64_t hash = hash_at(x, boundary);
    company_ = Company(boundary.partners, model_.place);
    const Company::Digest joint = company_.agree({hash, digest_.members, digest_.history}, model_.inputs);
    if (joint.history == 0) known_.clear();
    if (known_.count(joint.run) == 0) {
      digest_ = {};  // If this process fails and the others do not, their histories must differ.
      record_graph(x, boundary.received.size());
      constexpr std::size_t most_known = 4096;
      if (known_.size() == most_known) known_.clear();
      known_.insert(joint.run);
      digest_ = joint.next();
    }
    matrix_.pattern_changed = has_grown_;
    return matrix_;
  }

  const Csr& evaluate(const double* x) {
    add_pattern_at(x);
    if (!is_coloured_) colour();
    is_coloured_ = true;
    first_outputs_.swap(outputs_);
    drift_ = {};
    if (is_hessian()) {
      fill_hessian(x);
    } else {
      fill_by_columns(x);
      fill_by_rows(x);
    }
    require_repeatable(x);
    has_grown_ = false;
    return matrix_;
  }

  [[nodiscard]] std::size_t colours() const { return columns_.count + rows_.count; }

 private:
  /// Holds the tangent lanes of each output. They are zero between sweeps, unless a sweep has thrown.
  struct Buffer {
    std::vector<double> lanes;
    bool is_zero = false;

    double* take(std::size_t size) {
      if (!std::exchange(is_zero, false) || lanes.size() != size) set_zeros(lanes, size);
      return lanes.data();
    }
  };

  [[nodiscard]] bool is_hessian() const { return model_.forward_lanes == 0; }

  void run(Sweep sweep, Arena* arena, const double* x, double* dx, double* dy) {
    set_zeros(outputs_, model_.outputs);
    model_.sweep(sweep, arena, x, outputs_.data(), dx, dy);
    if (sweep != Sweep::pattern && sweep != Sweep::hessian)
      drift_.add(first_outputs_.data(), outputs_.data(), model_.outputs);
  }

  [[nodiscard]] double terms_of_row(std::size_t row, const double* x) const {
    double sum = 0;
    for (int entry = pattern_.row_start[row]; entry < pattern_.row_start[row + 1]; ++entry)
      sum += std::fabs(matrix_.value[entry]) * reach_of(x[pattern_.column[entry]]);
    return sum;
  }

  [[nodiscard]] double terms_of_output(std::size_t output, const double* x) const {
    if (!is_hessian()) return terms_of_row(output, x);
    double sum = 0;
    for (std::size_t row = 0; row < model_.inputs; ++row) sum += terms_of_row(row, x) * reach_of(x[row]);
    return sum;
  }

  /// Fails if the outputs changed between sweeps. Two kinds of sweep may round very differently under -ffast-math, so a
  /// suspected change is confirmed with sweeps of one kind.
  void require_repeatable(const double* x) {
    const auto terms = [&](std::size_t output) { return terms_of_output(output, x); };
    if (!company_.any(drift_.exceeds(terms))) return;
    constexpr int trials = 4;
    Drift confirmed;
    for (int trial = 0; trial < trials; ++trial) {
      Boundary boundary;
      hash_at(x, boundary);
      confirmed.add(first_outputs_.data(), outputs_.data(), model_.outputs);
    }
    confirmed.require_none(model_.place, terms);
  }

  void find_sets(Arena& arena, const double* x, Boundary& boundary) {
    struct Scope {
      Boundary* outer;
      ~Scope() { Boundary::current() = outer; }
    } const scope{std::exchange(Boundary::current(), &boundary)};
    boundary.inputs = model_.inputs;
    set_zeros(output_sets_, model_.outputs);
    run(Sweep::pattern, &arena, x, input_sets_.data(), output_sets_.data());
  }

  /// Two points have the same hash only if the function takes the same path from its inputs to each output.
  std::uint64_t hash_at(const double* x, Boundary& boundary) {
    Arena arena;
    find_sets(arena, x, boundary);
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < output_sets_.size(); ++i)
      hash += support::cross_sets(arena, support::join_sets(arena, name_in(output_sets_[i]), i), i);
    for (const std::uint64_t set : boundary.sent) hash = support::join_sets(arena, hash, set);
    for (const auto [process, index] : boundary.received)
      hash = support::cross_sets(arena, support::join_sets(arena, hash, process), index);
    return hash;
  }

  /// Adds the entries at x to the pattern. The function is expected to receive so many numbers from other processes.
  void record_graph(const double* x, std::size_t received) {
    Graph graph(model_.inputs + received);
    Boundary boundary;
    find_sets(graph, x, boundary);
    if (company_.any(boundary.received.size() != received))
      fail((model_.place + std::string(": the function is called several times for one matrix, and it did not receive "
                                       "the same messages each time; divide its work among the ranks in a fixed way"))
               .c_str());
    if (is_hessian()) {
      grow(company_.united(united(pattern_, company_.hessian(graph, boundary, output_sets_.front()))));
      return;
    }
    grow(united(pattern_, company_.jacobian(graph, boundary, output_sets_)));
    if (!company_.is_alone() || all_rows_) is_coloured_ = false;
    all_rows_ = company_.is_alone() ? std::nullopt : std::optional(company_.stacked(pattern_));
  }

  void grow(Pattern grown) {
    if (grown.column.size() == pattern_.column.size()) return;
    is_coloured_ = false;
    has_grown_ = true;
    matrix_.row_start = grown.row_start;
    matrix_.column = grown.column;
    set_zeros(matrix_.value, grown.column.size());
    pattern_ = std::move(grown);
  }

  void colour() {
    seeded_from_ = none;
    if (!is_hessian()) {
      // A reverse sweep would mix the rows of different processes.
      JacobianColours found = all_rows_ ? colour_columns(*all_rows_)
                                        : colour_jacobian(pattern_, model_.forward_lanes, model_.reverse_lanes);
      columns_ = std::move(found.columns);
      rows_ = std::move(found.rows);
      return;
    }
    auto [columns, is_dense] = colour_hessian(pattern_);
    columns_ = std::move(columns);
    // Entries (i, j) and (j, i) come from the same number, so the result is exactly symmetric.
    Pattern colours{columns_.count};
    sources_.clear();
    for (int i = 0; i < matrix_.rows; ++i)
      for (const int j : pattern_.row(i)) {
        const bool is_transposed = is_dense[i] == is_dense[j] ? j > i : is_dense[i];
        sources_.push_back(is_transposed ? j : i);
        colours.column.push_back(columns_.of[is_transposed ? i : j]);
        colours.end_row();
      }
    entries_by_colour_ = colours.transposed();
  }

  /// Zeroes the seeds, and gives each column or row of colour c a one in lane c - `first`, if there is such a lane.
  static void seed(const Colours& colours, std::size_t first, std::size_t lanes, std::vector<double>& seeds) {
    set_zeros(seeds, colours.of.size() * lanes);
    for (std::size_t i = 0; i < colours.of.size(); ++i)
      if (const std::size_t lane = colours.of[i] - first; lane < lanes) seeds[(i * lanes) + lane] = 1;
  }

  double* directions(std::size_t first, std::size_t lanes) {
    if (seeded_from_ != first) seed(columns_, first, lanes, directions_);
    seeded_from_ = first;
    return directions_.data();
  }

  void fill_row(std::size_t row, const double* tangents, std::size_t first, std::size_t lanes) {
    for (int entry = pattern_.row_start[row]; entry < pattern_.row_start[row + 1]; ++entry)
      if (const std::size_t lane = columns_.of[pattern_.column[entry]] - first; lane < lanes)
        matrix_.value[entry] = tangents[lane];
  }

  void fill_by_columns(const double* x) {
    const std::size_t lanes = model_.forward_lanes;
    for (std::size_t first = 0; first < columns_.count; first += lanes) {
      double* tangents = tangents_.take(model_.outputs * lanes);
      run(Sweep::forward, nullptr, x, directions(first, lanes), tangents);
      constexpr std::size_t batch = 128;  // Rows are zeroed again while they are still in the cache.
      for (std::size_t start = 0; start < model_.outputs; start += batch) {
        const std::size_t end = std::min(start + batch, model_.outputs);
        for (std::size_t i = start; i < end; ++i)
          if (rows_.of[i] == uncoloured) fill_row(i, tangents + (i * lanes), first, lanes);
        std::fill(tangents + (start * lanes), tangents + (end * lanes), 0.0);
      }
      tangents_.is_zero = true;
    }
  }

  void fill_by_rows(const double* x) {
    const std::size_t lanes = model_.reverse_lanes;
    for (std::size_t first = 0; first < rows_.count; first += lanes) {
      seed(rows_, first, lanes, seeds_);
      set_zeros(adjoints_, model_.inputs * lanes);
      run(Sweep::reverse, nullptr, x, adjoints_.data(), seeds_.data());
      for (std::size_t i = 0; i < model_.outputs; ++i)
        if (const std::size_t lane = rows_.of[i] - first; lane < lanes)
          for (int entry = pattern_.row_start[i]; entry < pattern_.row_start[i + 1]; ++entry)
            matrix_.value[entry] = adjoints_[(pattern_.column[entry] * lanes) + lane];
    }
  }

  void fill_hessian(const double* x) {
    for (std::size_t colour = 0; colour < columns_.count; ++colour) {
      set_zeros(adjoints_, model_.inputs);
      run(Sweep::hessian, nullptr, x, directions(colour, 1), adjoints_.data());
      for (const int entry : entries_by_colour_.row(colour)) matrix_.value[entry] = adjoints_[sources_[entry]];
    }
    run(Sweep::plain, nullptr, x, nullptr, nullptr);  // This checks that the value is still the same.
  }

  static constexpr std::size_t none = SIZE_MAX;

  SparseModel model_;
  Pattern pattern_;
  Csr matrix_;
  bool has_grown_ = true;
  std::unordered_set<std::uint64_t> known_;  ///< The hashes of the runs whose entries are in the pattern.
  Company company_{nullptr, nullptr};
  Company::Digest digest_;
  std::optional<Pattern> all_rows_;  ///< The rows of all processes' Jacobians, if there are several.
  std::vector<double> input_sets_;
  std::vector<double> output_sets_;

  bool is_coloured_ = false;
  Colours columns_;
  Colours rows_;
  Pattern entries_by_colour_;
  /// For each entry of a Hessian, its index in the Hessian-vector product of its colour.
  std::vector<int> sources_;

  std::vector<double> outputs_;
  std::vector<double> first_outputs_;  ///< The outputs of the sweep that checked the pattern.
  Drift drift_;
  std::vector<double> directions_;
  std::size_t seeded_from_ = none;
  Buffer tangents_;
  std::vector<double> seeds_;
  std::vector<double> adjoints_;
};

}  // namespace detail

SparseMatrix::SparseMatrix(detail::SparseModel model)
    : engine_(std::make_unique<detail::SparseEngine>(std::move(model))) {}
SparseMatrix::SparseMatrix(const SparseMatrix& other)
    : engine_(std::make_unique<detail::SparseEngine>(other.engine())) {}
SparseMatrix::SparseMatrix(SparseMatrix&& other) noexcept = default;
SparseMatrix::~SparseMatrix() = default;

SparseMatrix& SparseMatrix::operator=(SparseMatrix other) noexcept {
  engine_ = std::move(other.engine_);
  return *this;
}

detail::SparseEngine& SparseMatrix::engine() const {
  if (!engine_) detail::fail("this ebb::SparseMatrix was moved from");
  return *engine_;
}

const Csr& SparseMatrix::operator()(const double* x) { return engine().evaluate(x); }
const Csr& SparseMatrix::add_pattern_at(const double* x) { return engine().add_pattern_at(x); }
std::size_t SparseMatrix::colours() const { return engine().colours(); }

}  // namespace ebb
