// What the reverse stage tells the storage stage about the code that it is about to reverse.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/TargetParser/Triple.h>

#include <functional>

#include "core/control_flow.hpp"

namespace ebb::compiler {

struct ReversedLoop {
  llvm::PHINode* counter = nullptr;  ///< The index of the iteration, from zero.
  llvm::Value* last = nullptr;       ///< The counter's last value, if it is known before the loop.
  llvm::SmallVector<llvm::Loop::Edge, 2> exits;
  bool is_time_loop = false;  ///< It may be checkpointed.

  [[nodiscard]] bool has_records() const { return !last || is_time_loop; }
};

/// A function, or one iteration of a loop that is reversed term by term.
struct Scope {
  ControlFlow& flow;
  llvm::Loop* loop;  ///< Null for a function.
  llvm::Function* primal;
  llvm::Function* propagate;  ///< The same function if the reverse sweep follows the primal at once.
  llvm::Value* primal_arena;
  llvm::Value* propagate_arena;
  std::function<bool(const llvm::LoadInst&)> survives;
  std::function<void(const llvm::LoadInst&)> reloads;  ///< Is told of each load that the reverse sweep repeats.
  bool is_nested;  ///< Its tape is to be analysed, which tells the fields of records apart but not arrays in one block.
  bool is_text;

  llvm::MapVector<llvm::Loop*, ReversedLoop> loops;              ///< Each comes after the one around it.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> formulas{0};  ///< Induction variables, in terms of the counter.
  llvm::SetVector<llvm::Value*> needed;

  [[nodiscard]] bool is_joint() const { return primal == propagate; }

  [[nodiscard]] bool is_on_device() const { return llvm::Triple(primal->getParent()->getTargetTriple()).isNVPTX(); }

  /// Whether what is needed from outside inner loops stays in registers. Register allocation takes time
  /// quadratic in the number of values that are live at once, so long straight code uses the tape.
  [[nodiscard]] bool keeps_registers() const {
    constexpr std::ptrdiff_t most_registers = 256;
    const auto is_kept = [&](const llvm::Value* value) { return !has(*value) && level_of(*value) == loop; };
    return is_joint() && (is_on_device() || llvm::count_if(needed, is_kept) <= most_registers);
  }

  /// The innermost loop in which a value is computed.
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
