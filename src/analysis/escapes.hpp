// Escape analysis: which opaque calls may know an active number, and so might give back something that depends on it.
//
// An *opaque* call is one that has no derivative, usually because its body is not in this file. The inputs are the Flow
// and the effects of each call (model/call_effects.hpp). The result is the informed calls and the writers, from which
// opaque_calls.hpp decides what to refuse and witnesses.hpp what to check at run time.
//
// Terms:
// - A number *escapes* when it is passed to a call that may keep it, is stored in memory that other code can reach, or
//   is written to a string or a file.
// - An opaque call is *informed* if it may learn an active number and give something back. What it gives back would
//   need a derivative that Ebb does not have.
// - A *writer* is a point at which other code may write any shared memory, or an informed call that may return a
//   pointer into its arguments.
//
// The algorithm:
// 1. Collect the opaque calls. A loop that waits for another thread counts as a call of that thread's code, so its
//    loads of the flag are writers.
// 2. Find the escapes, and the instructions that may run after one (aftermath.hpp).
// 3. Mark a call as informed if it is given an active number, may read text after a number was written as text, or may
//    read everything after an escape. A call that is known to drop or only print its numbers is never informed. A wait
//    is informed if it may follow an escape.
// 4. Find the writers, and the instructions that may run after an informed one.
//
// This is sound because an escape is the only way in which opaque code can learn a number that it is not passed, and
// step 2 follows every path. One assumption remains: opaque code does not read an input that it is not passed and that
// the function has not written.
#pragma once

#include "analysis/aftermath.hpp"

namespace ebb::compiler {

class Escapes {
 public:
  explicit Escapes(const Flow& flow);

  /// Returns the origins of the active numbers that a call is passed by value.
  [[nodiscard]] Origins passed(const llvm::CallBase& call) const;

  /// Returns the origins of the active numbers that an object may hold when the call starts.
  [[nodiscard]] Origins held(ObjectId id, const llvm::CallBase& call) const;

  /// Returns the origins of the active numbers that an opaque call may read through its pointer arguments.
  [[nodiscard]] Origins behind(const llvm::CallBase& call) const;

  /// Returns an instruction by which a number may have escaped before this one, or null.
  [[nodiscard]] const llvm::Instruction* escape_before(const llvm::Instruction& instruction) const {
    return after_escape_ ? after_escape_->cause(instruction) : nullptr;
  }

  /// Returns a call that may have written an active number to a string or a file before this instruction, or null.
  [[nodiscard]] const llvm::Instruction* text_before(const llvm::Instruction& instruction) const {
    return after_text_ ? after_text_->cause(instruction) : nullptr;
  }

  /// Whether an opaque call, or a load in a loop that waits for another thread, is informed.
  [[nodiscard]] bool is_informed(const llvm::Instruction& instruction) const {
    return informed_.contains(&instruction);
  }

  /// Whether other code may write any shared memory at this instruction, or give a pointer into its arguments.
  [[nodiscard]] bool is_writer(const llvm::Instruction& instruction) const { return writers_.contains(&instruction); }
  [[nodiscard]] bool has_writers() const { return !writers_.empty(); }

  /// Returns an informed writer that may have run before the instruction, or null.
  [[nodiscard]] const llvm::Instruction* informed_writer_before(const llvm::Instruction& instruction) const {
    return after_informed_writer_ ? after_informed_writer_->cause(instruction) : nullptr;
  }

  /// Whether an opaque call may keep an active number until after the function has returned.
  [[nodiscard]] bool has_kept_number() const { return has_kept_number_; }

  /// Returns the origins of the numbers that an instruction lets escape, or zero if it is no escape.
  [[nodiscard]] Origins origins(const llvm::Instruction& escape) const;

  /// The origins of the numbers that a call writes to a string or a file, as characters and as raw bytes.
  struct Text {
    Origins characters = 0;
    Origins bytes = 0;
  };
  [[nodiscard]] Text text(const llvm::CallBase& call) const;

  /// Returns the origins of the active numbers that an instruction may put in the matching objects. With
  /// `counts_pointers`, they include the numbers behind a pointer that it stores there.
  [[nodiscard]] Origins written(const llvm::Instruction& instruction, llvm::function_ref<bool(ObjectId)> matches,
                                bool counts_pointers = true) const;

  /// Drops the origins that only a separately differentiated call could have made active. Those are checked at run
  /// time.
  [[nodiscard]] Origins certain(Origins origins) const;

 private:
  void find_waits(llvm::Function& function);

  const Flow& flow_;
  const Memory& memory_;
  std::optional<Aftermath> after_escape_;
  std::optional<Aftermath> after_text_;
  std::optional<Aftermath> after_informed_writer_;
  mutable std::map<ObjectId, Aftermath> after_writes_;
  llvm::DenseSet<const llvm::Instruction*> informed_;
  llvm::DenseSet<const llvm::Instruction*> writers_;
  bool has_kept_number_ = false;
};

}  // namespace ebb::compiler
