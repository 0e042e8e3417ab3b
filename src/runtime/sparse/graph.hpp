// Records how values depend on the inputs in one run of a function, and derives sparsity patterns from that graph.
//
// Each value has a *name*, which stands for the set of inputs that it depends on. A union of two sets is only recorded,
// as a node with two children, so a sum of n terms takes n steps. A node *crosses* if its operation is nonlinear, so
// that each pair of inputs from its two children is an entry of the Hessian. Sets are listed afterwards, and only those
// that a pattern needs.
#pragma once

#include <ebb/abi/arena.hpp>

#include "runtime/sparse/pattern.hpp"

namespace ebb::detail {

/// The empty set has the name 0, and input j has the name j + 1.
class Graph final : public Arena {
 public:
  explicit Graph(std::size_t inputs);

  std::uint64_t combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept override;

  Pattern jacobian(const std::vector<double>& outputs);
  Pattern hessian(double output);

  using Name = std::uint32_t;  // A name must fit in a float's shadow.

  /// Returns the name in a tangent, or zero if the tangent holds garbage.
  [[nodiscard]] Name checked_name(double set) const;

 private:
  struct Node {
    Name a;
    Name b;
  };

  void finish();

  /// Appends the inputs in the set `root`, in sorted order.
  void list_inputs(Name root, std::vector<int>& inputs);

  /// Appends the inputs in the set `root` in any order, and returns the number of steps taken. If `shared` is given, a
  /// node that an earlier search visited is appended to `shared` and not followed.
  std::size_t search(Name root, std::vector<int>& inputs, std::vector<Name>* shared);

  std::size_t inputs_;
  std::vector<Node> nodes_;  ///< Indexed by name, so the first nodes stand for the empty set and the inputs.
  std::vector<bool> crosses_;
  bool is_too_large_ = false;

  std::vector<std::uint32_t> last_search_;
  std::uint32_t searches_ = 0;
  std::vector<Name> pending_;
  std::vector<Name> shared_;
  Pattern listed_;               ///< Each row caches the set of one shared node.
  std::vector<int> listed_row_;  ///< Each node's row in `listed_`, or -1.
};

}  // namespace ebb::detail
