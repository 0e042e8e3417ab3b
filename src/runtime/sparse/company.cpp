#include "runtime/sparse/company.hpp"

#include <algorithm>
#include <ebb/abi/pattern.hpp>
#include <map>
#include <string>

namespace ebb::detail {
namespace {

using Words = std::vector<double>;

/// Hashes travel as doubles, which hold 53 bits.
std::uint64_t short_hash(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t factor = 0x9e3779b97f4a7c15;
  return mixed(a, b, factor) >> 11;
}

void append_rows(const Pattern& pattern, Words& words) {
  for (std::size_t i = 0; i < pattern.rows(); ++i) {
    words.push_back(static_cast<double>(pattern.row(i).size()));
    words.insert(words.end(), pattern.row(i).begin(), pattern.row(i).end());
  }
}

void read_rows(Words::const_iterator next, Words::const_iterator end, Pattern& pattern) {
  while (next != end) {
    for (auto left = static_cast<std::size_t>(*next++); left > 0; --left)
      pattern.column.push_back(static_cast<int>(*next++));
    pattern.end_row();
  }
}

double as_tangent(std::uint64_t name) {
  double tangent = 0;
  put_name(tangent, name);
  return tangent;
}

/// Replaces each column beyond the inputs by the inputs in its row of `received`.
Pattern expanded(const Pattern& pattern, const Pattern& received) {
  const auto inputs = static_cast<int>(received.columns);
  Pattern found{received.columns};
  std::vector<std::size_t> last_row(inputs, SIZE_MAX);
  for (std::size_t i = 0; i < pattern.rows(); ++i) {
    for (const int& j : pattern.row(i))
      for (const int input : j < inputs ? Indices{&j, &j + 1} : received.row(j - inputs))
        if (std::exchange(last_row[input], i) != i) found.column.push_back(input);
    std::sort(found.column.begin() + found.row_start.back(), found.column.end());
    found.end_row();
  }
  return found;
}

/// The boundaries of all processes, joined into one graph over the true inputs.
class JoinedBoundaries {
 public:
  /// Each process lists one more set after those that it sent, which is `result`.
  JoinedBoundaries(Graph& own, const Boundary& boundary, double result, Partners& partners, const char* place)
      : inputs_(boundary.inputs), graph_(inputs_) {
    Words sets;
    for (const std::uint64_t name : boundary.sent) sets.push_back(as_tangent(name));
    sets.push_back(result);
    Words words{static_cast<double>(boundary.received.size())};
    for (const auto [process, index] : boundary.received)
      words.insert(words.end(), {static_cast<double>(process), static_cast<double>(index)});
    append_rows(own.jacobian(sets), words);
    for (const auto& [process, given] : partners.gather(std::move(words), place)) {
      Side& side = sides_[process];
      auto next = given.begin() + 1;
      for (; side.received.size() < static_cast<std::size_t>(given.front()); next += 2)
        side.received.push_back({static_cast<int>(next[0]), static_cast<std::size_t>(next[1])});
      read_rows(next, given.end(), side.sent);
      side.names.assign(side.sent.rows(), unvisited);
    }
  }

  /// Visits all that any process's result depends on, and returns which sets of one process those are.
  std::vector<bool> find_used(int process) {
    for (const auto& [any, side] : sides_) name_of({any, side.sent.rows() - 1});
    std::vector<bool> is_used;
    for (const std::uint64_t name : sides_[process].names) is_used.push_back(name != unvisited);
    return is_used;
  }

  /// Returns the inputs behind each number that was received.
  Pattern inputs_of(const std::vector<Boundary::Source>& received) {
    Words sets;
    for (const Boundary::Source& source : received) sets.push_back(as_tangent(name_of(source)));
    return graph_.jacobian(sets);
  }

 private:
  struct Side {
    std::vector<Boundary::Source> received;
    Pattern sent;
    std::vector<std::uint64_t> names;  ///< The name of each sent set in the joined graph.
  };

  static constexpr std::uint64_t unvisited = UINT64_MAX;

  std::uint64_t& known(const Boundary::Source& source) { return sides_.at(source.process).names.at(source.index); }

  // A time loop makes long chains, so the search has a stack of its own. A set counts as empty while it is being
  // visited, because a name from memory that was never written could close a cycle.
  std::uint64_t name_of(const Boundary::Source& root) {
    std::vector<std::pair<Boundary::Source, bool>> pending{{root, false}};
    while (!pending.empty()) {
      const auto [source, has_children] = pending.back();
      pending.pop_back();
      std::uint64_t& name = known(source);
      if (!has_children && name != unvisited) continue;
      name = 0;
      if (!has_children) pending.emplace_back(source, true);
      const Side& side = sides_.at(source.process);
      for (const std::size_t j : side.sent.row(source.index))
        if (has_children) {
          name = graph_.combine(name, j < inputs_ ? j + 1 : known(side.received[j - inputs_]), false);
        } else if (j >= inputs_) {
          pending.emplace_back(side.received[j - inputs_], false);
        }
    }
    return known(root);
  }

  std::size_t inputs_;
  Graph graph_;
  std::map<int, Side> sides_;
};

}  // namespace

Boundary*& Boundary::current() {
  thread_local Boundary* boundary = nullptr;
  return boundary;
}

Company::Digest Company::Digest::next() const { return {run, members, short_hash(history, run) | 1}; }

Company::Digest Company::agree(const Digest& own, std::size_t inputs) const {
  if (is_alone()) return {own.run, 0, own.members == 0 ? own.history : 0};
  enum Word : std::uint8_t { run, members, history, size };
  const Words words{static_cast<double>(short_hash(own.run, 0)), static_cast<double>(own.members),
                    static_cast<double>(short_hash(own.history, 0)), static_cast<double>(inputs)};
  Digest joint{0, 0, own.history};
  for (const auto& [process, given] : partners_->gather(words, place_)) {
    if (given[size] != words[size])
      fail((place_ + std::string(": the ranks of a sparse matrix have different numbers of inputs; give each of them a "
                                 "copy of the whole point"))
               .c_str());
    joint.run = short_hash(joint.run, static_cast<std::uint64_t>(given[run]));
    joint.members = short_hash(joint.members, static_cast<std::uint64_t>(process) + 1);
    if (given[members] != words[members] || given[history] != words[history]) joint.history = 0;
  }
  if (joint.members != own.members) joint.history = 0;
  return joint;
}

bool Company::any(bool own) const {
  if (is_alone()) return own;
  const Partners::Gathered all = partners_->gather({own ? 1.0 : 0.0}, place_);
  return std::any_of(all.begin(), all.end(), [](const auto& entry) { return entry.second.front() != 0; });
}

Pattern Company::jacobian(Graph& graph, const Boundary& boundary, const std::vector<double>& outputs) const {
  if (is_alone()) return graph.jacobian(outputs);
  const Pattern received = JoinedBoundaries(graph, boundary, 0, *partners_, place_).inputs_of(boundary.received);
  return expanded(graph.jacobian(outputs), received);
}

// With E as the matrix that expands the columns, the pattern is that of E' H E.
Pattern Company::hessian(Graph& graph, const Boundary& boundary, double output) const {
  if (is_alone()) return graph.hessian(output);
  JoinedBoundaries joined(graph, boundary, output, *partners_, place_);
  const std::vector<bool> is_used = joined.find_used(partners_->own_number());
  std::uint64_t all_used = graph.checked_name(output);
  for (std::size_t index = 0; index < boundary.sent.size(); ++index)
    if (is_used[index]) all_used = graph.combine(all_used, graph.checked_name(as_tangent(boundary.sent[index])), false);
  const Pattern received = joined.inputs_of(boundary.received);
  return expanded(expanded(graph.hessian(as_tangent(all_used)), received).transposed(), received);
}

Pattern Company::stacked(const Pattern& own) const {
  Words words;
  append_rows(own, words);
  Pattern all{own.columns};
  for (const auto& entry : partners_->gather(std::move(words), place_))
    read_rows(entry.second.begin(), entry.second.end(), all);
  return all;
}

Pattern Company::united(Pattern own) const {
  if (is_alone()) return own;
  // Most rows of one process are empty, so only the entries travel.
  Words words;
  for (std::size_t i = 0; i < own.rows(); ++i)
    for (const int j : own.row(i)) words.insert(words.end(), {static_cast<double>(i), static_cast<double>(j)});
  Entries all(own.columns);
  for (const auto& entry : partners_->gather(std::move(words), place_))
    for (auto next = entry.second.begin(); next != entry.second.end(); next += 2)
      all.add(static_cast<int>(next[0]), static_cast<int>(next[1]));
  return all.pattern();
}

}  // namespace ebb::detail
