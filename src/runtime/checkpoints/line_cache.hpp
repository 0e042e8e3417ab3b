// Keeps the MetLines of a checkpointed loop (abi/loops.hpp).
#pragma once

#include <algorithm>
#include <ebb/abi/loops.hpp>
#include <memory_resource>
#include <vector>

namespace ebb::detail {

class LineCache : public MetLines {
 public:
  explicit LineCache(std::pmr::memory_resource& memory) : storage_(&memory) { resize(fewest_lines); }

  /// Records the part of a range that lies in the line of `within`, which must be inside the range. The cache
  /// grows to at most `room` bytes.
  void add(const char* within, std::pair<char*, char*> range, std::size_t room) {
    if (evictions_ > storage_.size() && 2 * bytes() <= room) resize(2 * storage_.size());
    const std::uintptr_t number = reinterpret_cast<std::uintptr_t>(within) / line_bytes;
    Line& line = lines[number & index_mask];
    if (line.number != number && std::exchange(line, {number, 0}).bytes != 0) ++evictions_;
    const std::uintptr_t start = number * line_bytes;
    const std::uintptr_t begin = std::max(start, reinterpret_cast<std::uintptr_t>(range.first));
    const std::uintptr_t end = std::min(start + line_bytes, reinterpret_cast<std::uintptr_t>(range.second));
    line.bytes |= ~std::uint64_t{0} >> (line_bytes - (end - begin)) << (begin - start);
  }

  void forget(const char* begin, std::size_t bytes) {
    const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(begin) / line_bytes;
    const std::size_t count = std::min(storage_.size(), (bytes / line_bytes) + 2);
    for (std::uintptr_t number = first; number != first + count; ++number) lines[number & index_mask] = {};
  }

  void clear() { resize(storage_.size()); }

  [[nodiscard]] std::size_t bytes() const { return storage_.size() * sizeof(Line); }

 private:
  static constexpr std::size_t fewest_lines = 16;

  void resize(std::size_t count) {
    storage_.assign(count, {});
    lines = storage_.data();
    index_mask = count - 1;
    evictions_ = 0;
  }

  std::pmr::vector<Line> storage_;  ///< The size is a power of two, which doubles while lines keep evicting each other.
  std::size_t evictions_ = 0;
};

}  // namespace ebb::detail
