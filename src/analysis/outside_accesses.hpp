// Finds the accesses through which one address might get two shadows.
//
// The points-to analysis keeps apart the memory of each origin: each argument, and the globals and captures. If two
// origins are the same memory at run time, a number that is stored through one leaves no derivative for a load through
// the other. So a read of external numbers is listed if it may follow such a store, and a store is listed if it may
// follow another or precede any access. forward/overlaps.hpp makes the derivative check the listed accesses.
//
// Another rank has other shadows too. So if the function waits for other ranks, each store of an active number is
// listed, and must not go to memory that the ranks share. A function that follows windows lists every access instead.
#pragma once

#include <llvm/ADT/MapVector.h>

#include <ebb/abi/overlaps.hpp>

#include "analysis/activity.hpp"

namespace ebb::compiler {

struct OutsideAccess {
  const llvm::Instruction* instruction;
  const llvm::Value* address;
  detail::Touch touch;
  bool has_shadow = false;  ///< The derivatives are in the pointer's shadow, if that is present.
  detail::Shadowless otherwise = detail::Shadowless::none;  ///< Where the derivatives are if no shadow is present.
  bool follows_others = true;                               ///< Another origin may have been written earlier.
  bool is_within_origin = false;       ///< The access can overlap only another pointer of the same argument.
  const llvm::Value* bytes = nullptr;  ///< The length of the access, if it is a call.
};

using OutsideAccesses = llvm::MapVector<const llvm::Function*, llvm::SmallVector<OutsideAccess, 0>>;

/// Whether derivatives can pass through the memory that other ranks reach, which is a *window*. A library's call must
/// have opened all outside memory to derivatives, and nothing else may access that memory or order the ranks unseen.
bool follows_windows(const Flow& flow);

/// A library's model sets this attribute on a call during which another rank may access this one's windows.
inline constexpr llvm::StringLiteral admits_ranks_attribute = "ebb-admits-ranks";

/// The result also has the allocations that these accesses may reach, because an allocation reuses addresses.
OutsideAccesses find_outside_accesses(const Activity& activity);

}  // namespace ebb::compiler
