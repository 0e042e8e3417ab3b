#include "ir/offsets.hpp"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <numeric>

namespace ebb::compiler {
namespace {

/// An offset past this limit is an integer that was never an address, and sums of such offsets would overflow.
constexpr std::int64_t largest_offset = std::int64_t{1} << 56;

/// How many repetitions are worth listing one by one.
constexpr std::int64_t few_periods = 64;

}  // namespace

Offsets::Offsets(std::int64_t first, std::int64_t last, std::int64_t step, std::int64_t period)
    : first_(first), last_(last), step_(first == last ? 0 : step), period_(period) {
  if (first_ < -largest_offset || last_ > largest_offset || period_ > largest_offset) {
    first_ = last_ = step_ = 0;
    period_ = 1;
  }
  if (period_ == 0) return;
  if (step_ != 0 && last_ - first_ + step_ >= period_) {
    period_ = std::gcd(period_, step_);
    last_ = first_;
    step_ = 0;
  }
  const std::int64_t shift = llvm::divideFloorSigned(first_, period_) * period_;
  first_ -= shift;
  last_ -= shift;
}

bool Offsets::operator==(const Offsets& other) const {
  return first_ == other.first_ && last_ == other.last_ && step_ == other.step_ && period_ == other.period_;
}

Offsets Offsets::operator+(const Offsets& other) const {
  return {first_ + other.first_, last_ + other.last_, std::gcd(step_, other.step_), std::gcd(period_, other.period_)};
}

Offsets Offsets::join(const Offsets& other) const {
  const std::int64_t period = std::gcd(period_, other.period_);
  const Offsets a(first_, last_, step_, period);
  const Offsets b(other.first_, other.last_, other.step_, period);
  if (a.period_ != period || b.period_ != period) return a.join(b);
  return {std::min(a.first_, b.first_), std::max(a.last_, b.last_),
          std::gcd(std::gcd(a.step_, b.step_), a.first_ - b.first_), period};
}

Offsets Offsets::widened() const { return {first_, first_, 0, std::gcd(step_, period_)}; }

std::optional<Offsets> Offsets::within(std::int64_t low, std::int64_t high) const {
  if (period_ == 0) {
    const std::int64_t step = std::max<std::int64_t>(step_, 1);
    const std::int64_t first = first_ + (llvm::divideCeilSigned(std::max(low, first_) - first_, step) * step);
    const std::int64_t last = first_ + (llvm::divideFloorSigned(std::min(high - 1, last_) - first_, step) * step);
    return first <= last ? std::optional(range(first, last, step)) : std::nullopt;
  }
  const std::int64_t earliest = llvm::divideCeilSigned(low - last_, period_);
  const std::int64_t latest = llvm::divideFloorSigned(high - 1 - first_, period_);
  if (earliest > latest) return std::nullopt;
  if (step_ == 0) return range(first_ + (earliest * period_), first_ + (latest * period_), period_);
  if (latest - earliest > few_periods) return *this;
  std::optional<Offsets> found;
  for (std::int64_t k = earliest; k <= latest; ++k)
    if (const auto part = range(first_ + (k * period_), last_ + (k * period_), step_).within(low, high))
      found = found ? found->join(*part) : *part;
  return found;
}

void Offsets::for_each_within(std::int64_t low, std::int64_t high, llvm::function_ref<void(std::int64_t)> use) const {
  if (period_ != 0) {
    for (std::int64_t shift = llvm::divideCeilSigned(low - last_, period_) * period_; first_ + shift < high;
         shift += period_)
      range(first_ + shift, last_ + shift, step_).for_each_within(low, high, use);
  } else if (const auto part = within(low, high)) {
    for (std::int64_t offset = part->first_; offset <= part->last_; offset += std::max<std::int64_t>(step_, 1))
      use(offset);
  }
}

}  // namespace ebb::compiler
