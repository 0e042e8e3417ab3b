// Activity analysis: which values need a derivative, and where the derivatives of memory are kept.
//
// Terms:
// - A number is *active* if it may depend on an input that is being differentiated. The literature calls this "varied".
// - A *shadow* is the memory that holds the tangents or adjoints of an object. A *shadow pointer* points into a shadow.
// - A *slot* is a part of a value that has a derivative: an active number, which gets a tangent, or a pointer that may
//   lead to a shadowed object, which gets a shadow pointer.
// - An instruction's *traffic* is the set of addresses at which it reads or writes slots.
//
// The input is a Flow, which has already followed the active numbers forwards from the inputs (flow.hpp). The result is
// the slots of each value, the kind of shadow of each object, and the functions that need a derivative.
//
//   double t[2]; int n[2];
//   t[0] = x * x;                 the product is active, so the store has a slot and `t` gets a shadow
//   t[i] = 1;                     nothing is active, but the store may hit that slot, so it zeroes the shadow
//   n[0] = x > 0;                 an integer has no slot, so `n` gets no shadow
//
// The algorithm:
// 1. Give a shadow to each object that a separately differentiated call is given with derivatives.
// 2. Give a shadow to each object that some traffic may touch. Pointers to that object become slots, so their loads and
//    stores become traffic too. Repeat until nothing changes.
// 3. Find the shadows in which two slots may share bytes, as in a union. Such an object is looked up by address, and
//    such an argument is copied in and out (see `paired`). If that changes anything, go back to step 2.
// 4. Mark a function as active if it has traffic, returns a slot, or needs a check or a synchronisation at run time.
//    Its callers are active too.
//
// So an object has one of four kinds of shadow:
// - It has none if no derivative touches it.
// - It *owns* a shadow of the same shape if the function allocates it and keeps it private.
// - Its shadow is the user's adjoint or tangent if it belongs to an argument.
// - Its shadow is *looked up* by address, in a table of the runtime, in the other cases: for example, if outside code
//   can reach the object, if library code links it, or if its slots overlap.
//
// This is sound because Flow lists every place that an active number can reach. Where it lists too many, the extra
// derivatives are zero at run time. A store of a constant still writes the slots that it may hit, so no old derivative
// survives. Slots do not depend on whether a value reaches an output: usefulness.hpp answers that for the checks.
#pragma once

#include "analysis/usefulness.hpp"
#include "analysis/witnesses.hpp"
#include "ir/routines.hpp"

namespace ebb::compiler {

/// A part of a value or of memory that has a tangent or a shadow pointer.
struct Slot {
  std::int64_t offset;
  Kind kind;

  bool operator==(const Slot& other) const { return offset == other.offset && kind == other.kind; }
  bool operator<(const Slot& other) const { return std::pair(offset, kind) < std::pair(other.offset, other.kind); }
};

using Slots = llvm::SmallVector<Slot, 2>;

/// The slots that a copy or a fill writes, by their offset from its start.
struct CopyPlan {
  struct Entry : Slot {
    bool moved;  ///< The slot comes from the source. Otherwise the target's shadow becomes zero.
  };

  static constexpr std::int64_t most_entries = 1 << 17;

  std::vector<Entry> entries;
  bool is_too_long = false;       ///< The plan would have more than `most_entries` entries, so it has none.
  std::int64_t repeats_from = 0;  ///< The entries from this offset on repeat, unless the period is zero.
  std::int64_t period = 0;

  /// Whether a copy of constant length becomes single loads and stores.
  [[nodiscard]] bool is_short() const { return period == 0 && entries.size() <= 16; }

  /// Whether some of the entries overlap.
  [[nodiscard]] bool is_ambiguous() const;
};

/// How to get from a pointer to its shadow.
struct Reach {
  bool may_be_null = false;
  /// The shadow may be in the table. A device has no table, so there the shadow must be present when it is written.
  bool looks_up = false;
  bool may_be_users = false;  ///< The shadow may be an adjoint that the user passed.
};

class Activity {
 public:
  explicit Activity(const Flow& flow);

  [[nodiscard]] Slots slots(const Contents& contents) const;
  [[nodiscard]] Slots slots(const llvm::Value& value) const { return slots(flow_.contents(value)); }

  /// Returns the slots that a store writes: those of its value, and those that it wipes out.
  [[nodiscard]] Slots stored_slots(const llvm::StoreInst& store) const;

  /// Returns the plan of a copy, a fill, or an allocation whose shadow must start at zero.
  [[nodiscard]] CopyPlan plan(const llvm::CallBase& call) const;

  /// Returns the numbers that may lie from a pointer onwards.
  [[nodiscard]] CopyPlan numbers_from(const llvm::Value& pointer) const;

  /// Returns one bit for each Kind of active number in the objects that a pointer leads to.
  [[nodiscard]] std::uint8_t planes(const llvm::Value& pointer) const;

  [[nodiscard]] bool has_derivative(const RoutineArray& array) const;

  [[nodiscard]] Reach reach(const Targets& targets) const;
  /// Whether the object's shadow has the same shape, and is allocated beside it.
  [[nodiscard]] bool owns_shadow(ObjectId id) const {
    return shadowed_[id] && flow_.memory()[id].is_internal() && !by_address_[id];
  }
  [[nodiscard]] bool is_shadowed(ObjectId id) const { return shadowed_[id]; }
  [[nodiscard]] bool is_active(const llvm::Function& function) const { return active_functions_.contains(&function); }

  /// Whether the function or its callees load or store an active number.
  [[nodiscard]] bool moves_numbers(const llvm::Function& function) const {
    return moving_functions_.contains(&function);
  }

  /// Whether an opaque call could bring back a number that a separately differentiated call left in a global.
  [[nodiscard]] bool may_read_foreign_globals(const llvm::CallBase& call) const;

  /// Returns the arguments whose adjoints cannot serve as shadows. Their shadows are looked up by address, and the
  /// user's adjoint is copied in and out number by number.
  [[nodiscard]] Origins paired() const { return paired_; }

  /// Returns the raw accesses whose slots overlap in an argument of unknown type. They are refused.
  [[nodiscard]] llvm::ArrayRef<const llvm::Instruction*> untyped() const { return untyped_.getArrayRef(); }

  /// Whether an instruction takes the integer of a tagged union, and its result may become a number again.
  [[nodiscard]] bool may_be_bit_trick(const llvm::Instruction& instruction) const;

  [[nodiscard]] const Flow& flow() const { return flow_; }
  [[nodiscard]] const Usefulness& usefulness() const { return usefulness_; }
  [[nodiscard]] const Escapes& escapes() const { return escapes_; }
  [[nodiscard]] const Witnesses& witnesses() const { return witnesses_; }

  /// One address at which an instruction reads or writes slots. A copy has two.
  struct Traffic {
    const llvm::Value* address;
    bool writes;
    bool has_numbers;
    bool is_ambiguous;  ///< Some of the slots overlap.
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
  Usefulness usefulness_;
  Escapes escapes_;
  Witnesses witnesses_;
  llvm::BitVector shadowed_;
  llvm::BitVector by_address_;
  Origins paired_;
  llvm::SetVector<const llvm::Instruction*> untyped_;
  llvm::DenseSet<const llvm::Function*> active_functions_;
  llvm::DenseSet<const llvm::Function*> moving_functions_;
};

}  // namespace ebb::compiler
