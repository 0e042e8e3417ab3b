// Finds sparsity patterns together with the processes that one run of a function has communicated with.
//
// Each of them calls the function once for each sweep, so all must take the same decisions and use the same colours.
// They decide only on what all of them have gathered. See abi/boundary.hpp for how sets cross between them.
#pragma once

#include <ebb/abi/boundary.hpp>

#include "runtime/sparse/graph.hpp"

namespace ebb::detail {

class Company {
 public:
  /// With no partners, the process is a company of its own.
  Company(std::shared_ptr<Partners> partners, const char* place) : partners_(std::move(partners)), place_(place) {}

  [[nodiscard]] bool is_alone() const { return !partners_; }

  /// What the processes know of a run, and of the earlier ones.
  struct Digest {
    std::uint64_t run = 0;
    std::uint64_t members = 0;
    std::uint64_t history = 0;

    /// Returns the digest in which this run is part of the history.
    [[nodiscard]] Digest next() const;
  };

  /// Returns the hashes of all processes' runs and of their numbers. The history is zero unless all have the same one,
  /// from runs with the same members.
  [[nodiscard]] Digest agree(const Digest& own, std::size_t inputs) const;

  [[nodiscard]] bool any(bool own) const;

  /// These return the pattern of this process's outputs. The graph has an input for each number that was received.
  [[nodiscard]] Pattern jacobian(Graph& graph, const Boundary& boundary, const std::vector<double>& outputs) const;

  /// The second derivatives of a number count on the process that computes it, if any process's output uses it.
  [[nodiscard]] Pattern hessian(Graph& graph, const Boundary& boundary, double output) const;

  /// Returns the rows of all processes, one process after another.
  [[nodiscard]] Pattern stacked(const Pattern& own) const;

  /// Returns the union of all processes' patterns.
  [[nodiscard]] Pattern united(Pattern own) const;

 private:
  std::shared_ptr<Partners> partners_;
  const char* place_;
};

}  // namespace ebb::detail
