// The facts that the analysis attaches to values and to memory.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instruction.h>

#include "core/kind.hpp"
#include "core/offsets.hpp"

namespace ebb::compiler {

using ObjectId = unsigned;

/// One bit for the environment (globals and the callable's state), then one for each argument.
using Groups = std::uint64_t;
inline constexpr Groups environment = 1;
/// What foreign calls allocate, or are given without a shadow.
inline constexpr Groups abroad = Groups{1} << 63;
inline constexpr Groups argument_groups = ~(environment | abroad);
inline Groups group_of_argument(std::size_t index) { return Groups{2} << index; }
inline std::uint64_t arguments_in(Groups groups) { return (groups & argument_groups) >> 1; }

struct Target {
  ObjectId object;
  Offsets offsets;
  unsigned growth = 0;  ///< How often the offsets have grown.
};

/// The places that a pointer may point to, sorted by object.
class Targets {
 public:
  Targets() = default;
  explicit Targets(ObjectId object, Offsets offsets = {}) : targets_{{object, offsets}} {}

  /// Returns whether anything was new.
  bool merge(const Targets& other);
  [[nodiscard]] Targets shifted(const Offsets& by) const;
  [[nodiscard]] Targets anywhere(const Offsets& offsets) const;

  [[nodiscard]] const Target* begin() const { return targets_.begin(); }
  [[nodiscard]] const Target* end() const { return targets_.end(); }
  [[nodiscard]] bool empty() const { return targets_.empty(); }
  [[nodiscard]] std::size_t size() const { return targets_.size(); }

 private:
  llvm::SmallVector<Target, 1> targets_;
};

/// An active number, a pointer, or a byte computed from an active number.
struct Payload {
  Kind kind;
  Targets targets;                           ///< Of a pointer.
  Groups origins = 0;                        ///< What a number depends on.
  const llvm::Instruction* cause = nullptr;  ///< What made the bits.
  bool is_computed = false;                  ///< The bits were changed, and not only moved.

  bool merge(const Payload& other);
};

/// A payload at a byte offset of a value. Registers are treated like memory, so a float that the calling
/// convention packs into an integer is followed like any other.
struct Lane : Payload {
  std::int64_t offset;

  [[nodiscard]] std::int64_t end() const { return offset + size_of(kind); }
};

/// The lanes that a value may have, sorted. They overlap if it holds different things at different times.
class Contents {
 public:
  bool add(std::int64_t offset, const Payload& payload);
  bool merge(const Contents& other);

  /// Marks the bytes in [begin, end) as computed from `source`.
  void scramble(std::int64_t begin, std::int64_t end, const Payload& source, const llvm::Instruction& cause,
                bool computes = false);

  [[nodiscard]] const Lane* find(std::int64_t offset, Kind kind) const;
  [[nodiscard]] const Lane* find(Kind kind) const;
  [[nodiscard]] const Lane* find_number() const;

  [[nodiscard]] const Lane* begin() const { return lanes_.begin(); }
  [[nodiscard]] const Lane* end() const { return lanes_.end(); }
  [[nodiscard]] bool empty() const { return lanes_.empty(); }

 private:
  llvm::SmallVector<Lane, 1> lanes_;
};

/// A payload somewhere in an object.
struct Cell : Payload {
  Offsets offsets;
  bool is_declared = false;  ///< It comes from the object's C++ type, and is active only if the object is.
};

}  // namespace ebb::compiler
