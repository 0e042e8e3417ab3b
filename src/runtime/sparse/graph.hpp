// The graph of one run of a function, and the patterns that follow from it.
//
// A union is only recorded, as a node with two children, so a sum of n terms takes n steps. Sets are listed afterwards,
// and only those that a pattern needs.
#pragma once

#include <ebb/detail/arena.hpp>

#include "runtime/sparse/pattern.hpp"

namespace ebb::detail {

/// Input j has the name j + 1.
class Graph final : public Arena {
 public:
  explicit Graph(std::size_t inputs);

  std::uint64_t combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept override;

  Pattern jacobian(const std::vector<double>& outputs);
  Pattern hessian(double output);

 private:
  using Name = std::uint32_t;  // it must fit in a float's shadow

  struct Node {
    Name a;
    Name b;
  };

  void finish();
  [[nodiscard]] Name checked_name(double set) const;

  /// Appends the inputs behind a node, sorted.
  void list_inputs(Name root, std::vector<int>& inputs);

  /// Appends them in any order, and returns its steps. Nodes that earlier searches have met go to `shared`, if given.
  std::size_t search(Name root, std::vector<int>& inputs, std::vector<Name>* shared);

  std::size_t inputs_;
  std::vector<Node> nodes_;  ///< By name, so the first stand for the empty set and the inputs.
  std::vector<bool> crosses_;
  bool is_too_large_ = false;

  std::vector<std::uint32_t> last_search_;
  std::uint32_t searches_ = 0;
  std::vector<Name> pending_;
  std::vector<Name> shared_;
  Pattern listed_;               ///< The sets of shared nodes.
  std::vector<int> listed_row_;  ///< Negative for any other.
};

}  // namespace ebb::detail
