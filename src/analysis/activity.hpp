// Which values have tangents or shadows, and how each piece of memory keeps its own.
//
// An object that no derivative touches has no shadow. Most others have a shadow of the same shape.
// The rest are looked up by address: those that outside code can reach, and those in which things of
// different kinds may share bytes.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// A lane that has a tangent, or a shadow pointer.
struct Slot {
  std::int64_t offset;
  Kind kind;

  bool operator==(const Slot& other) const { return offset == other.offset && kind == other.kind; }
  bool operator<(const Slot& other) const { return std::pair(offset, kind) < std::pair(other.offset, other.kind); }
};

using Slots = llvm::SmallVector<Slot, 2>;

/// The typed content of a copy or a fill.
struct CopyPlan {
  struct Entry : Slot {
    bool moved;  ///< Otherwise the target's shadow becomes zero.
  };

  std::vector<Entry> entries;
  std::int64_t repeats_from = 0;  ///< The entries from this offset on repeat, unless the period is zero.
  std::int64_t period = 0;

  /// Whether, given a constant length, it becomes loads and stores.
  [[nodiscard]] bool is_short() const { return period == 0 && entries.size() <= 16; }
};

/// How to get from a pointer to its shadow.
struct Reach {
  bool may_be_null = false;
  bool looks_up = false;      ///< A device has no table, so there the shadow must be present when it is written.
  bool may_be_users = false;  ///< The shadow may be an adjoint that the user passed.
};

class Activity {
 public:
  explicit Activity(const Flow& flow);

  [[nodiscard]] Slots slots(const Contents& contents) const;
  [[nodiscard]] Slots slots(const llvm::Value& value) const { return slots(flow_.contents(value)); }

  /// The shadows that a store writes: those of its value, and those that it wipes out.
  [[nodiscard]] Slots stored_slots(const llvm::StoreInst& store) const;

  /// For a copy, a fill, or an allocation whose shadow must start at zero.
  [[nodiscard]] CopyPlan plan(const llvm::CallBase& call) const;

  /// One bit for each kind of active number in what a pointer leads to.
  [[nodiscard]] std::uint8_t planes(const llvm::Value& pointer) const;

  [[nodiscard]] Reach reach(const Targets& targets) const;
  [[nodiscard]] bool owns_shadow(ObjectId id) const {
    return shadowed_[id] && flow_.memory()[id].is_internal() && !by_address_[id];
  }
  [[nodiscard]] bool is_shadowed(ObjectId id) const { return shadowed_[id]; }
  [[nodiscard]] bool is_active(const llvm::Function& function) const { return active_functions_.contains(&function); }

  /// Whether the function or its callees load or store an active number.
  [[nodiscard]] bool moves_numbers(const llvm::Function& function) const {
    return moving_functions_.contains(&function);
  }

  /// Whether a call with no derivative could bring back a number that a foreign call left in a global.
  [[nodiscard]] bool may_read_foreign_globals(const llvm::CallBase& call) const;

  /// The arguments whose adjoints cannot be used as shadows.
  [[nodiscard]] Groups paired() const { return paired_; }

  /// Raw accesses to an argument of unknown type.
  [[nodiscard]] llvm::ArrayRef<const llvm::Instruction*> untyped() const { return untyped_.getArrayRef(); }

  [[nodiscard]] const Flow& flow() const { return flow_; }

  /// One end of an instruction's memory traffic that has shadows.
  struct Traffic {
    const llvm::Value* address;
    bool writes;
    bool has_numbers;
    bool is_ambiguous;  ///< Its slots overlap.
    bool has_ambiguous_numbers;
  };
  [[nodiscard]] llvm::SmallVector<Traffic, 2> traffic(const llvm::Instruction& instruction) const;

 private:
  [[nodiscard]] bool may_have_shadow(ObjectId id) const;
  [[nodiscard]] bool has_slot(const Payload& payload) const;
  [[nodiscard]] llvm::SmallVector<std::pair<Offsets, Kind>> cells_at(const Targets& address) const;
  [[nodiscard]] bool has_overlapping_cells(const Object& object) const;
  bool spread_shadows();
  bool resolve_overlaps();
  void find_active_functions();

  const Flow& flow_;
  llvm::BitVector shadowed_;
  llvm::BitVector by_address_;
  Groups paired_;
  llvm::SetVector<const llvm::Instruction*> untyped_;
  llvm::DenseSet<const llvm::Function*> active_functions_;
  llvm::DenseSet<const llvm::Function*> moving_functions_;
};

}  // namespace ebb::compiler
