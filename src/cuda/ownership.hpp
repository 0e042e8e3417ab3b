// Proves that no two threads of a kernel have the same address at an access.
//
//   x = blockIdx.x * blockDim.x + threadIdx.x;  y = likewise
//   if (x < w) a[y * w + x]  =>  threadIdx.x: 1,  blockIdx.x: blockDim.x,  threadIdx.y: w,  blockIdx.y: w * blockDim.y
//
// The coordinates and the loop counters are *digits*. If each one's place value is at least the span of those below it,
// the address is a number in mixed radix, and gives back its digits. Index arithmetic is taken not to wrap in 32 bits
// or more.
#pragma once

#include <ebb/detail/cuda/needs.hpp>

#include "cuda/polynomial.hpp"
#include "cuda/uniformity.hpp"

namespace ebb::compiler {

/// Upper limits for a launch, as in KernelNeeds.
struct Extents {
  std::array<std::uint64_t, detail::coordinate_count> largest{~0U, ~0U, ~0U, ~0U, ~0U, ~0U};

  void limit(unsigned coordinate, std::uint64_t extent) { largest[coordinate] = std::min(largest[coordinate], extent); }
};

/// The sum of each digit times its place value, and a rest that all threads agree on.
struct Numeral {
  std::map<Polynomial::Unknown, Polynomial> places;
  Polynomial rest;
};

/// What is known about an address that is a thread's own.
struct Footprint {
  Numeral address;
  std::int64_t size = 0;
  std::int64_t unit = 0;  ///< The lowest place value.
  bool needs_position =
      false;  ///< The proof uses a condition such as `threadIdx.x == 0`, or a value of this iteration.
  Extents extents;
};

class Ownership {
 public:
  /// Within a block, all threads between two barriers are in the same iteration of each of the `shared_loops`.
  Ownership(ControlFlow& flow, const Uniformity& uniformity, llvm::DenseSet<const llvm::Loop*> shared_loops);

  /// For a load or a store.
  std::optional<Footprint> prove(const llvm::Instruction& access);

 private:
  using Unknown = Polynomial::Unknown;
  using Digits = llvm::SmallVector<Unknown, 8>;

  /// What holds where the access is. Each numeral is less than zero, or equal to it.
  struct Guards {
    std::vector<Numeral> negative;
    std::vector<Numeral> zero;
  };

  std::optional<Polynomial> expand(const llvm::SCEV* expression);
  std::optional<Polynomial> expand_opaque(const llvm::SCEV* expression);
  [[nodiscard]] std::optional<Numeral> as_numeral(const std::optional<Polynomial>& polynomial) const;
  Unknown unknown_for(const void* meaning) {
    return unknowns_.try_emplace(meaning, first_symbol + unknowns_.size()).first->second;
  }
  void add_guard(const llvm::Value& condition, bool holds);
  void collect_guards();
  llvm::SmallVector<Polynomial> spans(const Numeral& numeral, llvm::ArrayRef<Unknown> lower);
  bool order_digits(const Numeral& numeral, std::int64_t least_unit, Digits& lower, Extents& extents);

  /// The coordinates and their extents come first.
  static constexpr Unknown first_symbol = 2 * detail::coordinate_count;

  ControlFlow& flow_;
  const Uniformity& uniformity_;
  llvm::DenseSet<const llvm::Loop*> shared_loops_;
  std::array<bool, detail::coordinate_count> is_read_{};
  llvm::DenseMap<const void*, Unknown> unknowns_;
  llvm::DenseMap<Unknown, const llvm::Loop*> counters_;
  // Of the proof at hand:
  const llvm::Instruction* access_ = nullptr;
  Guards guards_;
  bool uses_iteration_ = false;
};

/// Whether two accesses stay within one unit, so that what is one thread's own at either is no other's.
bool share_owner(const Footprint& a, const Footprint& b);

}  // namespace ebb::compiler
