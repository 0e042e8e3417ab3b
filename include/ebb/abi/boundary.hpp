// Lets a pattern sweep (pattern.hpp) pass sets of inputs between processes whose inputs are copies of one point.
//
// The name of a set means nothing to another process. So a sender lists the set in its *boundary*, and sends its place
// in that list. The receiver treats the number as one more input. After the sweep, the processes tell each other what
// their lists hold, and so find the true inputs behind each number that they received.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ebb::detail {

/// The processes with which a sweep has communicated, directly or through others.
class Partners {
 public:
  /// What each of them has given, after its number. The list is sorted, and includes this process.
  using Gathered = std::vector<std::pair<int, std::vector<double>>>;

  virtual ~Partners() = default;

  /// All of them must call it. `place` is the request's line, for an error.
  virtual Gathered gather(std::vector<double> own, const char* place) = 0;

  [[nodiscard]] virtual int own_number() const = 0;
};

struct Boundary {
  struct Source {
    int process;
    std::size_t index;
  };

  /// Returns the boundary of the pattern sweep that the calling thread runs, or null.
  static Boundary*& current();

  /// Returns the set's index in the list.
  std::size_t send(std::uint64_t set) {
    sent.push_back(set);
    return sent.size() - 1;
  }

  /// Returns the name of a further input, which stands for a set in some process's list.
  std::uint64_t receive(Source source) {
    received.push_back(source);
    return inputs + received.size();
  }

  std::size_t inputs = 0;
  std::vector<std::uint64_t> sent;
  std::vector<Source> received;
  std::shared_ptr<Partners> partners;  ///< It is null unless the function has communicated.
};

}  // namespace ebb::detail
