// The cut of each small random graph must cost as little as the best of all its cuts.
#include "storage/min_cut.hpp"

#include <algorithm>
#include <random>

#include "../support/expect.hpp"

using ebb::compiler::MinCut;

namespace {

struct Edge {
  unsigned from;
  unsigned to;
  std::int64_t capacity;
};

/// Bit k of `sinks` is set if node k lies on the sink's side.
std::int64_t cost_of(const std::vector<Edge>& edges, unsigned sinks) {
  std::int64_t cost = 0;
  for (const Edge& edge : edges)
    if ((sinks >> edge.from & 1) == 0 && (sinks >> edge.to & 1) == 1) cost += edge.capacity;
  return cost;
}

void check_graph(unsigned seed) {
  constexpr unsigned nodes = 7;
  std::mt19937 random(seed);
  MinCut graph;
  for (unsigned node = 2; node < nodes; ++node) graph.add_node();
  std::vector<Edge> edges(random() % 20);
  for (Edge& edge : edges) {
    edge = {static_cast<unsigned>(random() % nodes), static_cast<unsigned>(random() % nodes),
            static_cast<std::int64_t>(random() % 5)};
    graph.add_edge(edge.from, edge.to, edge.capacity);
  }
  const std::vector<bool> sides = graph.solve();
  unsigned found = 0;
  for (unsigned node = 0; node < nodes; ++node) found |= sides[node] ? 1U << node : 0;
  check::that(!sides[MinCut::source] && sides[MinCut::sink], "the cut parts the source from the sink");
  for (unsigned others = 0; others < 1U << (nodes - 2); ++others) {
    const unsigned cut = others << 2 | 1U << MinCut::sink;
    check::that(cost_of(edges, found) <= cost_of(edges, cut), "no cut costs less");
    if (cost_of(edges, found) == cost_of(edges, cut)) check::that((found & ~cut) == 0, "none is nearer to the sink");
  }
}

}  // namespace

int main() {
  for (unsigned seed = 0; seed < 500; ++seed) check_graph(seed);
  return check::failures;
}
