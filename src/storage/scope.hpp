// What the reverse stage tells the storage stage about the code that it is about to reverse.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instructions.h>

#include <functional>

#include "ir/control_flow.hpp"
#include "ir/devices.hpp"

namespace ebb::compiler {

/// A loop that contains linear code, so that the reverse sweep has a loop for it too.
struct ReversedLoop {
  llvm::PHINode* counter = nullptr;  ///< The index of the iteration, from zero.
  llvm::Value* last = nullptr;       ///< The counter's last value, if it is known before the loop.
  llvm::SmallVector<llvm::Loop::Edge, 2> exits;
  /// If not null, this tells at the latch that the iteration needs no reverse. The counter does not count it, and it
  /// gets no record unless it is the last.
  llvm::Value* is_idle = nullptr;
  bool is_time_loop = false;  ///< The loop may be checkpointed.
  bool vectorises = false;    ///< The reverse loop is likely to run as vector instructions.

  /// Whether the tape holds one record for each iteration, instead of one array for each value.
  [[nodiscard]] bool has_records() const { return !last || is_time_loop; }
};

/// Set on the latch of a loop that only encloses a rare path, and never repeats (reverse/detours.hpp).
inline constexpr llvm::StringLiteral detour_metadata = "ebb.detour";

inline bool is_detour(const llvm::Loop& loop) {
  return loop.getLoopLatch()->getTerminator()->hasMetadata(detour_metadata);
}

/// Set on an *offer*, which is an `undo` that stays only if it makes the tape cheaper (reverse/reloads.hpp).
inline constexpr llvm::StringLiteral offer_metadata = "ebb.offer";

/// Set on a comparison of numbers that the reverse sweep may repeat (reverse/comparisons.hpp).
inline constexpr llvm::StringLiteral repeatable_metadata = "ebb.repeatable";

/// A *scope* is the code that one reverse sweep covers: a function, or one iteration of a loop that is reversed term by
/// term (reverse/sums.hpp).
struct Scope {
  ControlFlow& flow;
  llvm::Loop* loop;  ///< Null for a function.
  llvm::Function* primal;
  llvm::Function* propagate;  ///< This equals `primal` if the sweeps are fused.
  llvm::Value* primal_arena;
  llvm::Value* propagate_arena;
  /// Whether a load would give the same value again in the reverse sweep.
  std::function<bool(const llvm::LoadInst&)> survives;
  /// Returns the offers that must all be taken for a load to survive, if it does not survive without them.
  std::function<llvm::SmallVector<llvm::Value*, 2>(const llvm::LoadInst&)> offers_for;
  /// This is called for each load that the reverse sweep repeats.
  std::function<void(const llvm::LoadInst&)> reloads;
  /// Set if the derivative will be differentiated again. The analysis can tell the fields of a record apart, but not
  /// several arrays in one block, so the tape must then hold arrays of structs.
  bool is_nested;
  /// Set if the derivative will be written out as C++.
  bool is_text;

  llvm::MapVector<llvm::Loop*, ReversedLoop> loops;              ///< Outer loops come before inner ones.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> formulas{0};  ///< Induction variables, in terms of the counter.
  /// The primal values that the reverse sweep uses.
  llvm::SetVector<llvm::Value*> needed;

  [[nodiscard]] bool is_fused() const { return primal == propagate; }

  [[nodiscard]] bool is_on_device() const { return is_device_code(*primal->getParent()); }

  [[nodiscard]] bool is_final_on_host() const { return !is_on_device() && !is_nested && !is_text; }

  /// Whether the needed values from outside inner loops stay in registers. Register allocation takes time quadratic in
  /// the number of values that are live at once, so long straight-line code uses the tape.
  [[nodiscard]] bool keeps_registers() const {
    constexpr std::ptrdiff_t most_registers = 256;
    const auto is_kept = [&](const llvm::Value* value) { return !has(*value) && level_of(*value) == loop; };
    return is_fused() && (is_on_device() || llvm::count_if(needed, is_kept) <= most_registers);
  }

  /// Returns a value's *level*: the innermost loop in which it is computed, or null.
  [[nodiscard]] llvm::Loop* level_of(const llvm::Value& value) const {
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    return instruction ? flow.loops().getLoopFor(instruction->getParent()) : nullptr;
  }

  /// Whether the reverse sweep has a value without storing or recomputing it.
  [[nodiscard]] bool has(const llvm::Value& value) const {
    if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&value))
      return argument == primal_arena || argument->getParent() == propagate;
    const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
    if (!instruction || (loop && !loop->contains(instruction))) return true;
    const auto reversed = loops.find(level_of(value));
    return reversed != loops.end() && reversed->second.counter == instruction;
  }
};

}  // namespace ebb::compiler
