#include "runtime/sparse/graph.hpp"

#include <algorithm>
#include <ebb/abi/pattern.hpp>
#include <new>

namespace ebb::detail {
namespace {

void sort_uniquely(std::vector<int>& indices, std::size_t first) {
  const auto begin = indices.begin() + static_cast<std::ptrdiff_t>(first);
  std::sort(begin, indices.end());
  indices.erase(std::unique(begin, indices.end()), indices.end());
}

}  // namespace

Graph::Graph(std::size_t inputs) : inputs_(inputs), nodes_(inputs + 1), crosses_(inputs + 1) { leave(records_graph); }

std::uint64_t Graph::combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept {
  // A name may be garbage, because a value that is never used may come from memory that was never written.
  if (a >= nodes_.size() || b >= nodes_.size()) return 0;
  if (a == 0 || b == 0 || (a == b && !crosses)) return a | b;
  is_too_large_ |= nodes_.size() > UINT32_MAX;
  try {
    if (is_too_large_) return 0;
    nodes_.push_back({static_cast<Name>(a), static_cast<Name>(b)});
    crosses_.push_back(crosses);
  } catch (const std::bad_alloc&) {
    is_too_large_ = true;
  }
  return nodes_.size() - 1;
}

void Graph::finish() {
  if (is_too_large_)
    detail::fail("the function has too many operations to record its sparsity pattern; use ebb::jacobian or ebb::hvp");
  last_search_.assign(nodes_.size(), 0);
  listed_row_.assign(nodes_.size(), -1);
}

Graph::Name Graph::checked_name(double set) const {
  return name_in(set) < nodes_.size() ? static_cast<Name>(name_in(set)) : 0;
}

std::size_t Graph::search(Name root, std::vector<int>& inputs, std::vector<Name>* shared) {
  if (++searches_ == 0) {
    std::fill(last_search_.begin(), last_search_.end(), 0);
    searches_ = 1;
  }
  std::size_t steps = 0;
  for (pending_.assign(1, root); !pending_.empty(); ++steps) {
    const Name name = pending_.back();
    pending_.pop_back();
    const std::uint32_t earlier = std::exchange(last_search_[name], searches_);
    if (name == 0 || earlier == searches_) continue;
    if (name <= inputs_) {
      inputs.push_back(static_cast<int>(name - 1));
    } else if (listed_row_[name] >= 0) {
      const Indices known = listed_.row(listed_row_[name]);
      steps += known.size();
      for (const int input : known)
        if (std::exchange(last_search_[input + 1], searches_) != searches_) inputs.push_back(input);
    } else if (shared && earlier != 0) {
      shared->push_back(name);
    } else {
      pending_.push_back(nodes_[name].a);
      pending_.push_back(nodes_[name].b);
    }
  }
  return steps;
}

// The set of a node that a second search reaches is cached. Otherwise the search for each output of a time loop would
// go back through all the steps.
void Graph::list_inputs(Name root, std::vector<int>& inputs) {
  const std::size_t first = inputs.size();
  shared_.clear();
  search(root, inputs, &shared_);
  std::sort(shared_.begin(), shared_.end());
  std::size_t steps = 0;
  for (const Name name : shared_) {
    if (steps > nodes_.size()) {  // Caching all the sets would cost more than one whole search.
      search(root, inputs, nullptr);
      break;
    }
    const auto known = static_cast<std::ptrdiff_t>(inputs.size());
    steps += search(name, inputs, nullptr);
    listed_row_[name] = static_cast<int>(listed_.rows());
    listed_.column.insert(listed_.column.end(), inputs.begin() + known, inputs.end());
    listed_.end_row();
  }
  sort_uniquely(inputs, first);
}

Pattern Graph::jacobian(const std::vector<double>& outputs) {
  finish();
  Pattern pattern{inputs_};
  for (const double output : outputs) {
    list_inputs(checked_name(output), pattern.column);
    pattern.end_row();
  }
  return pattern;
}

Pattern Graph::hessian(double output) {
  finish();
  std::vector<bool> is_used(nodes_.size());
  is_used[checked_name(output)] = true;
  for (std::size_t name = nodes_.size() - 1; name > inputs_; --name)
    if (is_used[name]) is_used[nodes_[name].a] = is_used[nodes_[name].b] = true;

  Entries lower(inputs_);
  std::vector<int> left;
  std::vector<int> right;
  std::pair<std::vector<int>, std::vector<int>> previous;
  for (std::size_t name = inputs_ + 1; name < nodes_.size(); ++name) {
    if (!is_used[name] || !crosses_[name]) continue;
    left.clear();
    right.clear();
    list_inputs(nodes_[name].a, left);
    nodes_[name].a == nodes_[name].b ? static_cast<void>(right = left) : list_inputs(nodes_[name].b, right);
    if (left == previous.first && right == previous.second) continue;
    for (const int i : left)
      for (const int j : right) lower.add(std::max(i, j), std::min(i, j));
    previous.first.swap(left);
    previous.second.swap(right);
  }
  const Pattern& triangle = lower.pattern();
  return united(triangle, triangle.transposed());
}

}  // namespace ebb::detail
