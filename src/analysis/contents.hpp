// The facts that the points-to analysis (flow.hpp) attaches to values and to memory. Facts only grow, and each `merge`
// or `add` returns whether it added any.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instruction.h>

#include "ir/kind.hpp"
#include "ir/offsets.hpp"

namespace ebb::compiler {

using ObjectId = unsigned;

/// A set of *origins*, which are the ways into the function from outside. Bit 0 is the *environment*: the globals and
/// the callable's state. Bit i + 1 is argument i. For a number, the set says on which inputs it depends. For an object,
/// it says from where the object can be reached.
using Origins = std::uint64_t;
inline constexpr Origins environment = 1;
/// The origin of memory that a separately differentiated call allocates, or is given without a shadow.
inline constexpr Origins foreign_memory = Origins{1} << 63;
inline constexpr Origins argument_origins = ~(environment | foreign_memory);
inline Origins origin_of_argument(std::size_t index) { return Origins{2} << index; }
inline std::uint64_t arguments_in(Origins origins) { return (origins & argument_origins) >> 1; }

/// Some offsets of one object, to which a pointer may point.
struct Target {
  ObjectId object;
  Offsets offsets;
  unsigned growth = 0;  ///< How often the offsets have grown. Past a limit they are widened.
};

/// The places that a pointer may point to, sorted by object.
class Targets {
 public:
  Targets() = default;
  explicit Targets(ObjectId object, Offsets offsets = {}) : targets_{{object, offsets}} {}

  bool merge(const Targets& other);
  [[nodiscard]] Targets shifted(const Offsets& by) const;
  /// Returns the same objects, each with these offsets in place of its own.
  [[nodiscard]] Targets anywhere(const Offsets& offsets) const;

  [[nodiscard]] const Target* begin() const { return targets_.begin(); }
  [[nodiscard]] const Target* end() const { return targets_.end(); }
  [[nodiscard]] bool empty() const { return targets_.empty(); }
  [[nodiscard]] std::size_t size() const { return targets_.size(); }

 private:
  llvm::SmallVector<Target, 1> targets_;
};

/// What some bytes may hold: an active number, a pointer, or *bits*. Bits are one byte that was taken or computed from
/// an active number, and has no derivative. Constants and plain integers have no payload.
struct Payload {
  Kind kind;
  Targets targets;                           ///< Where a pointer may point.
  Origins origins = 0;                       ///< The inputs on which a number or its bits depend.
  const llvm::Instruction* cause = nullptr;  ///< The instruction that made the bits.
  bool is_computed = false;                  ///< The bits were changed, and not only moved.

  /// The other payload must have the same kind.
  bool merge(const Payload& other);
};

/// A payload at a byte offset of a value. Registers are treated like memory, so a float that the calling
/// convention packs into an integer is followed like any other.
struct Field : Payload {
  std::int64_t offset;

  [[nodiscard]] std::int64_t end() const { return offset + size_of(kind); }
};

/// The fields that a value may have, sorted by offset. They overlap if the value holds different things at different
/// times.
class Contents {
 public:
  bool add(std::int64_t offset, const Payload& payload);
  bool merge(const Contents& other);

  /// Marks the bytes in [begin, end) as bits that come from `source`.
  void scramble(std::int64_t begin, std::int64_t end, const Payload& source, const llvm::Instruction& cause,
                bool computes = false);

  [[nodiscard]] const Field* find(std::int64_t offset, Kind kind) const;
  [[nodiscard]] const Field* find(Kind kind) const;
  [[nodiscard]] const Field* find_number() const;

  [[nodiscard]] const Field* begin() const { return fields_.begin(); }
  [[nodiscard]] const Field* end() const { return fields_.end(); }
  [[nodiscard]] bool empty() const { return fields_.empty(); }

 private:
  llvm::SmallVector<Field, 1> fields_;
};

/// Returns the contents of a pointer, which are empty if it has no targets.
Contents pointer_to(const Targets& targets);

/// A payload at some offsets of an object. A cell is to memory what a field is to a value.
struct Cell : Payload {
  Offsets offsets;
  bool is_declared = false;  ///< The cell comes from the object's C++ type, and is active only if the object is.
  bool is_guess = false;     ///< The cell is declared only because the type does not say what these bytes hold.
};

}  // namespace ebb::compiler
