#include "storage/min_cut.hpp"

#include <algorithm>
#include <cassert>

namespace ebb::compiler {

MinCut::Node MinCut::add_node() {
  leaving_.emplace_back();
  return leaving_.size() - 1;
}

void MinCut::add_edge(Node from, Node to, std::int64_t capacity) {
  assert(from < leaving_.size() && to < leaving_.size() && "both nodes must exist");
  assert(capacity >= 0 && "a cost cannot be negative");
  leaving_[from].push_back(edges_.size());
  edges_.push_back({to, capacity});
  leaving_[to].push_back(edges_.size());
  edges_.push_back({from, 0});
}

std::vector<int> MinCut::distances() const {
  std::vector<int> distance(leaving_.size(), -1);
  std::vector<Node> queue{sink};
  distance[sink] = 0;
  for (std::size_t next = 0; next < queue.size(); ++next)
    for (const unsigned edge : leaving_[queue[next]])
      if (const Node neighbour = edges_[edge].to; edges_[edge ^ 1].room > 0 && distance[neighbour] < 0) {
        distance[neighbour] = distance[queue[next]] + 1;
        queue.push_back(neighbour);
      }
  return distance;
}

/// Pushes flow along shortest paths until none is left.
void MinCut::saturate(const std::vector<int>& distance) {
  std::vector<std::size_t> tried(leaving_.size());
  std::vector<unsigned> path;
  for (;;) {
    const Node node = path.empty() ? source : edges_[path.back()].to;
    if (node == sink) {
      std::int64_t flow = unbounded;
      for (const unsigned edge : path) flow = std::min(flow, edges_[edge].room);
      for (const unsigned edge : path) {
        edges_[edge].room -= flow;
        edges_[edge ^ 1].room += flow;
      }
      path.clear();
    } else if (tried[node] == leaving_[node].size()) {
      if (path.empty()) return;
      ++tried[edges_[path.back() ^ 1].to];
      path.pop_back();
    } else if (const unsigned edge = leaving_[node][tried[node]];
               edges_[edge].room > 0 && distance[edges_[edge].to] == distance[node] - 1 && distance[node] > 0) {
      path.push_back(edge);
    } else {
      ++tried[node];
    }
  }
}

std::vector<bool> MinCut::solve() {
  std::vector<int> distance = distances();
  for (; distance[source] >= 0; distance = distances()) saturate(distance);
  std::vector<bool> with_sink(distance.size());
  std::transform(distance.begin(), distance.end(), with_sink.begin(), [](int steps) { return steps >= 0; });
  return with_sink;
}

}  // namespace ebb::compiler
