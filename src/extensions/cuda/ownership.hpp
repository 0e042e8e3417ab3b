// Proves that no two threads of a kernel have the same address at an access, so that each thread *owns* its adjoint.
//
//   x = blockIdx.x * blockDim.x + threadIdx.x;  y = likewise
//   if (x < w) a[y * w + x]  =>  threadIdx.x: 1,  blockIdx.x: blockDim.x,  threadIdx.y: w,  blockIdx.y: w * blockDim.y
//
// The thread's coordinates and the loop counters are *digits*, and a digit's coefficient is its *place value*.
//
// 1. The address is expanded from ScalarEvolution into a polynomial that is linear in the digits.
// 2. Each digit gets an upper bound from the launch's size, a trip count, or a branch that guards the access.
// 3. The proof searches for an order in which each place value is at least the span of the digits below it.
//
// The address is then a number in mixed radix, so different digits give different addresses. The proof assumes that
// index arithmetic of 32 bits or more does not wrap, which exact_indices.hpp checks at run time.
#pragma once

#include <ebb/abi/kernel_needs.hpp>

#include "extensions/cuda/polynomial.hpp"
#include "extensions/cuda/uniformity.hpp"

namespace ebb::compiler {

/// The proof does not expand arithmetic on fewer bits than this.
inline constexpr unsigned index_bits = 32;

/// An upper limit on the extent of each coordinate of a launch, as in KernelNeeds.
struct Extents {
  std::array<std::uint64_t, detail::coordinate_count> largest{~0U, ~0U, ~0U, ~0U, ~0U, ~0U};

  void limit(unsigned coordinate, std::uint64_t extent) { largest[coordinate] = std::min(largest[coordinate], extent); }
};

/// An address or an index, as the sum of each digit times its place value, plus a rest that all threads agree on.
struct Numeral {
  std::map<Polynomial::Unknown, Polynomial> places;
  Polynomial rest;
};

/// The result of a proof that each thread has its own address at an access.
struct Footprint {
  Numeral address;
  std::int64_t size = 0;
  std::int64_t unit = 0;  ///< The lowest place value.
  /// Set if the proof uses a condition such as `threadIdx.x == 0`, or a value of the current iteration.
  bool needs_position = false;
  Extents extents;
  /// The comparisons that the proof may rely on, with their outcomes.
  llvm::SmallVector<std::pair<const llvm::ICmpInst*, bool>> conditions;
};

class Ownership {
 public:
  /// `shared_loops` are the loops in which all threads of a block are in the same iteration between two barriers.
  Ownership(ControlFlow& flow, const Uniformity& uniformity, llvm::DenseSet<const llvm::Loop*> shared_loops);

  /// Returns the footprint of a load or a store, or nothing if the proof fails.
  std::optional<Footprint> prove(const llvm::Instruction& access);

 private:
  using Unknown = Polynomial::Unknown;
  using Digits = llvm::SmallVector<Unknown, 8>;

  /// The conditions that hold at the access, as numerals that are negative and numerals that are zero.
  struct Guards {
    std::vector<Numeral> negative;
    std::vector<Numeral> zero;
    llvm::SmallVector<std::pair<const llvm::ICmpInst*, bool>> sources;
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

  /// The unknowns below this number are the coordinates and then their extents.
  static constexpr Unknown first_symbol = 2 * detail::coordinate_count;

  ControlFlow& flow_;
  const Uniformity& uniformity_;
  llvm::DenseSet<const llvm::Loop*> shared_loops_;
  std::array<bool, detail::coordinate_count> is_read_{};
  llvm::DenseMap<const void*, Unknown> unknowns_;
  llvm::DenseMap<Unknown, const llvm::Loop*> counters_;
  // These members belong to the proof in progress.
  const llvm::Instruction* access_ = nullptr;
  Guards guards_;
  bool uses_iteration_ = false;
};

/// Returns whether two accesses stay within one unit, so that an address that a thread owns at one access is not
/// another thread's at the other.
bool share_owner(const Footprint& a, const Footprint& b);

}  // namespace ebb::compiler
