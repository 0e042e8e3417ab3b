// Chooses the accesses that are checked at run time, because opaque code may have changed their memory.
//
// No analysis can tell whether `refresh()` writes an array that the program registered with it beforehand. So the
// derivative has a *witness*, which remembers each number that the function loads from or stores in shared memory. A
// number that is found changed, at a later load or at the function's end, is an error; see runtime/checks/witness.cpp.
#pragma once

#include "analysis/escapes.hpp"

namespace ebb::compiler {

class Witnesses {
 public:
  Witnesses(const Flow& flow, const Escapes& escapes);

  /// Whether the derivative has a witness at all.
  [[nodiscard]] bool is_needed() const { return sees_writes_; }

  /// Whether the witness is told of a load, a store, a copy, a fill or a call.
  [[nodiscard]] bool is_told_of(const llvm::Instruction& instruction) const;

  [[nodiscard]] bool sees_read(const llvm::Instruction& instruction) const {
    return sees_reads_ && reads_outside(instruction);
  }
  [[nodiscard]] bool sees_write(const llvm::Instruction& instruction) const { return writes_outside(instruction); }

  /// Whether a call may change shared memory in ways that the derivative follows but the witness is not told of.
  [[nodiscard]] bool looks_away_at(const llvm::Instruction& instruction) const;

  /// Returns the address at which a witnessed instruction reads or writes.
  static const llvm::Value& address_of(const llvm::Instruction& instruction, bool writes);

  /// Whether a witness could run where the instruction does. A witness serves one thread on the host.
  [[nodiscard]] bool can_see(const llvm::Instruction& instruction) const;

  /// Returns the origin of the argument that an address lies in, or zero. The function must only read that argument,
  /// and its type must show no other memory that opaque code could be meant to fill.
  [[nodiscard]] Origins input_at(const llvm::Value& address) const;

 private:
  [[nodiscard]] bool is_outside(const llvm::Value& address) const;
  [[nodiscard]] bool reads_outside(const llvm::Instruction& instruction) const;
  [[nodiscard]] bool writes_outside(const llvm::Instruction& instruction) const;

  const Flow& flow_;
  const Escapes& escapes_;
  bool sees_reads_ = false;
  bool sees_writes_ = false;
  bool sees_raw_reads_ = false;  ///< Raw reads may take integers and pointers along with the numbers.
};

}  // namespace ebb::compiler
