// A set of byte offsets within an object.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <cstdint>
#include <optional>

namespace ebb::compiler {

/// The set is `first`, `first + step`, ... up to `last`. Unless `period` is zero, it also has those offsets shifted by
/// every multiple of the period. So `a[i].v[j]` keeps both the stride of `a` and the bounds of `v`. Every operation may
/// return more offsets than the exact answer has, but never fewer.
class Offsets {
 public:
  Offsets() = default;
  Offsets(std::int64_t first, std::int64_t last, std::int64_t step, std::int64_t period);

  static Offsets at(std::int64_t offset) { return {offset, offset, 0, 0}; }
  static Offsets range(std::int64_t first, std::int64_t last, std::int64_t step) { return {first, last, step, 0}; }
  static Offsets multiples_of(std::int64_t period) { return {0, 0, 0, period}; }

  /// Returns `first`, `first + step`, ... up to an end that no real object reaches.
  static Offsets from(std::int64_t first, std::int64_t step) { return range(first, first + (endless * step), step); }

  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] std::int64_t last() const { return last_; }
  [[nodiscard]] std::int64_t step() const { return step_; }
  [[nodiscard]] std::int64_t period() const { return period_; }
  [[nodiscard]] bool is_exact() const { return first_ == last_ && period_ == 0; }
  [[nodiscard]] bool is_endless() const { return last_ - first_ >= endless / 2; }

  bool operator==(const Offsets& other) const;
  Offsets operator+(const Offsets& other) const;
  Offsets operator-(const Offsets& other) const {
    return *this + Offsets(-other.last_, -other.first_, other.step_, other.period_);
  }

  /// Returns a set that includes both sets.
  [[nodiscard]] Offsets join(const Offsets& other) const;
  [[nodiscard]] bool includes(const Offsets& other) const { return join(other) == *this; }

  /// Forgets the bounds, so that a pointer which keeps advancing reaches a fixed point.
  [[nodiscard]] Offsets widened() const;

  /// Returns the part that lies in [low, high), or nothing if that is empty.
  [[nodiscard]] std::optional<Offsets> within(std::int64_t low, std::int64_t high) const;
  [[nodiscard]] bool meets(std::int64_t low, std::int64_t high) const { return within(low, high).has_value(); }
  void for_each_within(std::int64_t low, std::int64_t high, llvm::function_ref<void(std::int64_t)> use) const;

  static constexpr std::int64_t endless = std::int64_t{1} << 36;

 private:
  std::int64_t first_ = 0;
  std::int64_t last_ = 0;
  std::int64_t step_ = 0;
  std::int64_t period_ = 0;
};

/// Whether `a_bytes` bytes at an offset of `a` can overlap `b_bytes` bytes at an offset of `b`.
inline bool may_overlap(const Offsets& a, std::int64_t a_bytes, const Offsets& b, std::int64_t b_bytes) {
  return (b - a).meets(1 - b_bytes, a_bytes);
}

}  // namespace ebb::compiler
