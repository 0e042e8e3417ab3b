// The results of the effects that a checkpointed loop must not repeat, in the order of its first run.
//
// Most are counts, indices, or one constant again and again. So each word is stored as its difference from the one
// before, in as few bytes as that needs (LEB128).
#pragma once

#include <cstdint>
#include <deque>
#include <memory_resource>
#include <optional>

namespace ebb::detail {

class ResultLog {
 public:
  struct Position {
    std::size_t offset = 0;
    std::uint64_t previous = 0;
  };

  explicit ResultLog(std::pmr::memory_resource& memory) : bytes_(&memory) {}

  /// The position must be the end of the log.
  void append(Position& at, std::uint64_t word) {
    std::uint64_t rest = word - at.previous;
    rest = (rest << 1) ^ (0 - (rest >> 63));  // Small negative differences become small too.
    for (; rest >= more; rest /= more) bytes_.push_back(static_cast<std::uint8_t>(rest | more));
    bytes_.push_back(static_cast<std::uint8_t>(rest));
    at = {bytes_.size(), word};
  }

  /// Returns nothing at the end of the log.
  std::optional<std::uint64_t> read(Position& at) const {
    if (at.offset == bytes_.size()) return std::nullopt;
    std::uint64_t rest = 0;
    for (std::uint64_t weight = 1, byte = more; byte >= more; weight *= more) {
      byte = bytes_[at.offset++];
      rest += byte % more * weight;
    }
    return at.previous += (rest >> 1) ^ (0 - (rest & 1));
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

 private:
  /// This bit of a byte says that another byte follows.
  static constexpr std::uint64_t more = 128;

  std::pmr::deque<std::uint8_t> bytes_;
};

}  // namespace ebb::detail
