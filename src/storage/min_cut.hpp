// A minimum cut of a directed graph, by Dinic's algorithm. LLVM has none to offer.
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

  /// For each node, whether it lies on the sink's side of the minimum cut nearest to the sink.
  std::vector<bool> solve();

 private:
  struct Edge {
    Node to;
    std::int64_t room;
  };

  /// Each node's distance to the sink along edges with room, or -1.
  [[nodiscard]] std::vector<int> distances() const;
  void saturate(const std::vector<int>& distance);

  std::vector<Edge> edges_;  ///< An edge's opposite differs from it in the lowest bit of its index.
  std::vector<std::vector<unsigned>> leaving_{2};
};

}  // namespace ebb::compiler
