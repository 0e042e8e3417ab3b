// Preaccumulation replaces the last statements of a tape with one statement for each of their results, which holds that
// result's row of the Jacobian.
#pragma once

#include <ebb/detail/tape/real.hpp>
#include <ebb/detail/tape/sweeps.hpp>

namespace ebb::detail {

template <class Options>
class Preaccumulation {
  using Value = typename Options::Value;
  using Index = typename Options::Index;
  using Real = BasicReal<Options>;
  using Trailer = PartialsTrailer<Value, Index>;

 public:
  void run(Journal<Options>& journal, Sweeps<Options>& sweeps, const TapePosition& start,
           const std::vector<Real*>& results, Line line) {
    read_region(journal, sweeps, start, line);
    rows_.clear();
    arguments_.clear();
    for (Real* result : results)
      if (journal.is_active(Inside::id(*result)) && node_of(index_of(*result)) != 0) add_row(*result);
    for (const Node& node : nodes_) numbers_[node.index - first_] = 0;
    sweeps.drop_from(start, line);
    journal.cut(start);
    if constexpr (!Options::reuses_indices) journal.indices.cut(start.count);
    std::size_t begin = 0;
    for (const auto& [result, end] : rows_) write_row(journal, *result, std::exchange(begin, end), end);
    avoided_.clear();
  }

 private:
  /// One argument of a statement. It is a node, counting from one, or else an index from before the region.
  struct Edge {
    std::size_t node;
    Index index;
    Value partial;
  };

  struct Node {
    std::size_t index;
    std::size_t edges_end;
  };

  [[nodiscard]] std::size_t node_of(std::size_t index) const { return index < first_ ? 0 : numbers_[index - first_]; }

  void read_region(const Journal<Options>& journal, const Sweeps<Options>& sweeps, const TapePosition& start,
                   Line line) {
    first_ = Options::reuses_indices ? 0 : start.count + 1;
    numbers_.resize(std::max(numbers_.size(), journal.indices.count() + std::size_t{1} - first_));
    nodes_.clear();
    edges_.clear();
    bool has_end = false;
    const auto read = [&](Trailer trailer, std::size_t result, char* cursor) {
      has_end |= sweeps.ends.contains(result);
      trailer.for_each_argument(cursor, [&](Index index, const auto& partial) {
        edges_.push_back({node_of(index), index, maths::scale(Value(1), partial)});
      });
      nodes_.push_back({result, edges_.size()});
      numbers_[result - first_] = nodes_.size();
    };
    journal.walk(start, journal.position(), read, [](Entry<Options>&) {});
    if (!has_end) return;
    numbers_.clear();
    raise("an input or an output lies within the statements to preaccumulate; start after it", line);
  }

  void add_row(Real& result) {
    const std::size_t begin = arguments_.size();
    adjoints_.assign(node_of(index_of(result)) + 1, Value(0));
    adjoints_.back() = 1;
    for (std::size_t node = adjoints_.size() - 1; node > 0; --node) {
      if (maths::is_zero(adjoints_[node])) continue;
      for (std::size_t next = node > 1 ? nodes_[node - 2].edges_end : 0; next < nodes_[node - 1].edges_end; ++next) {
        const Edge& edge = edges_[next];
        const Value amount = maths::scale(adjoints_[node], edge.partial);
        if (edge.node != 0) {
          adjoints_[edge.node] += amount;
        } else {
          arguments_.emplace_back(edge.index, amount);
        }
      }
    }
    merge_arguments_from(begin);
    rows_.emplace_back(&result, arguments_.size());
  }

  void merge_arguments_from(std::size_t begin) {
    std::sort(arguments_.begin() + begin, arguments_.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    std::size_t end = begin;
    for (std::size_t next = begin; next < arguments_.size(); ++next)
      if (end > begin && arguments_[end - 1].first == arguments_[next].first) {
        arguments_[end - 1].second += arguments_[next].second;
      } else {
        arguments_[end++] = arguments_[next];
      }
    arguments_.resize(end);
  }

  /// Returns a fresh index that no argument has. An argument's index may be free by now, but later rows still refer to
  /// its old value.
  Index fresh(Journal<Options>& journal) {
    for (;;) {
      const Index index = journal.indices.fresh();
      if constexpr (!Options::reuses_indices) return index;
      const auto is_same = [&](const auto& argument) { return argument.first == index; };
      if (std::none_of(arguments_.begin(), arguments_.end(), is_same)) return index;
      avoided_.emplace_back(typename Journal<Options>::Id{index, journal.stamp()});
    }
  }

  /// Writes one row as a statement, or a long row as a chain of sums.
  void write_row(Journal<Options>& journal, Real& result, std::size_t next, std::size_t end) {
    Real sum = result.unwatched();
    while (next < end) {
      typename Trailer::template Writer<Journal<Options>> writer{journal};
      if (sum.is_active()) writer.add(index_of(sum));
      for (; next < end && writer.weighted + 1 < Trailer::most_arguments; ++next)
        if (!maths::is_zero(arguments_[next].second)) writer.add(arguments_[next].first, arguments_[next].second);
      if (writer.weighted > 0) Inside::id(sum) = writer.close(fresh(journal));
    }
    result = sum;
  }

  std::size_t first_ = 0;
  std::vector<std::size_t> numbers_;  ///< The node of each index from `first_` on.
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<Value> adjoints_;
  std::vector<std::pair<Index, Value>> arguments_;
  std::vector<std::pair<Real*, std::size_t>> rows_;  ///< Each result, with the end of its part of `arguments_`.
  std::vector<std::remove_reference_t<decltype(Inside::id(std::declval<Real&>()))>> avoided_;
};

}  // namespace ebb::detail
