// Finds a minimum cut of a directed graph, which LLVM has no utility for. Dinic's algorithm pushes flow from the source
// to the sink along shortest paths until no path has capacity left. By the max-flow min-cut theorem, the nodes that can
// then still reach the sink form one side of a minimum cut.
#pragma once

#include <cstdint>
#include <vector>

namespace ebb::compiler {

class MinCut {
 public:
  using Node = unsigned;
  static constexpr Node source = 0;
  static constexpr Node sink = 1;
  static constexpr std::int64_t unbounded = std::int64_t{1} << 60;

  Node add_node();
  void add_edge(Node from, Node to, std::int64_t capacity);

  /// Returns, for each node, whether it lies on the sink's side of the minimum cut nearest to the sink.
  std::vector<bool> solve();

 private:
  struct Edge {
    Node to;
    std::int64_t room;
  };

  /// Returns each node's distance to the sink along edges with capacity left (`room`), or -1 if there is no path.
  [[nodiscard]] std::vector<int> distances() const;
  void saturate(const std::vector<int>& distance);

  std::vector<Edge> edges_;  ///< The opposite of edge `i` is edge `i ^ 1`.
  std::vector<std::vector<unsigned>> leaving_{2};
};

}  // namespace ebb::compiler
