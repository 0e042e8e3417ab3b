// Decides which memory a replay keeps up to date (replay.hpp).
//
// Memory is either the loop's own or *outside*. A snapshot restores the loop's own memory. Code that Ebb does not see
// may change outside memory, so a replay never touches it, and takes what was read there from a log.
//
// An object that is only *lent* to such code for the length of a call, like a struct with a count that MPI receives,
// can be *mirrored* as well: a replay repeats the loop's stores to it, and still logs the loads. That is needed where a
// store may go to both kinds of memory, or where a pointer cannot be logged because a replay allocates its target
// elsewhere.
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// The instructions with effects that a loop's steps reach, and those that come after the loop.
struct Steps {
  llvm::SetVector<const llvm::Instruction*> inside;
  std::vector<const llvm::Instruction*> after;
};

class ReplayMemory {
 public:
  ReplayMemory(const Steps& steps, const Activity& activity);

  /// Whether an instruction may write any shared memory, and no undo log learns of it.
  [[nodiscard]] bool is_opaque_writer(const llvm::Instruction& instruction) const;

  [[nodiscard]] bool calls_exports() const { return calls_exports_; }
  [[nodiscard]] bool is_export_call(const llvm::Instruction& instruction) const;

  /// Whether a replay also runs code that this analysis does not see: an exported derivative, or the loop around one.
  [[nodiscard]] bool has_hidden_steps() const;

  /// Whether the object may be a library's scratch memory, which the library may free in any of its calls.
  [[nodiscard]] bool is_scratch(ObjectId id) const;
  [[nodiscard]] bool is_outside(ObjectId id) const;

  /// Whether a replay repeats the stores to an object.
  [[nodiscard]] bool is_repeated(const Target& target) const;
  [[nodiscard]] bool is_repeated(const llvm::Value& pointer) const;
  [[nodiscard]] bool is_skipped(const llvm::Value& pointer) const;

  /// Whether a replay may allocate one of these objects at another address.
  [[nodiscard]] bool may_move(const Targets& targets) const;
  [[nodiscard]] bool may_move(const llvm::Instruction& instruction) const;

  /// Returns the nodes whose links a call follows, if it is a library's walk over them.
  [[nodiscard]] llvm::SmallVector<ObjectId> nodes_of(const llvm::CallBase& call) const;
  [[nodiscard]] bool leads_outside(const llvm::Value& pointer) const;

  /// Whether a call that replays skip may write at this pointer. Globals and unnamed arguments may have shadows only
  /// because some other global has a derivative.
  [[nodiscard]] bool may_go_stale(const llvm::Value& pointer) const;
  [[nodiscard]] bool is_shadowed(const llvm::Value& pointer) const;
  [[nodiscard]] bool holds_only_numbers(const llvm::Value& address) const;
  [[nodiscard]] bool points_to_moving(const llvm::Value& address, std::int64_t bytes) const;

  /// Returns the objects that a separately differentiated call can reach through one parameter.
  [[nodiscard]] llvm::SmallSetVector<ObjectId, 8> given_to(const llvm::CallBase& call, std::size_t parameter) const;

 private:
  [[nodiscard]] bool is_lent(ObjectId id) const;

  /// Mirrors the lent objects of each access that can be neither skipped nor logged. Returns whether any is new.
  bool find_mirrored();

  const Steps& steps_;
  const Activity& activity_;
  const Flow& flow_;
  const Memory& memory_;
  llvm::BitVector mirrored_;
  bool calls_exports_ = false;
  bool skips_writer_ = false;
  bool has_opaque_writer_ = false;
  bool has_scratch_ = false;
};

}  // namespace ebb::compiler
