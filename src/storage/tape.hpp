// Lays out the values that plan.hpp chooses to store, writes them in the forward sweep, and supplies them to the
// reverse sweep, along with the values that are recomputed from them.
//
// A *frame* holds the stored values of one call of a function, or of one run of a loop. It also holds the address of
// each inner loop's and callee's frame. The frames thus form a tree that the reverse sweep only reads, so the sweep can
// be repeated. A frame has one of four forms, where a *record* has one field for each value:
//
//   function, reversed at once          registers
//   function, long or reversed later    one record
//   loop of known length                one array for each value, so that both sweeps vectorise
//   time loop, or of unknown length     one record an iteration, in segments
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <deque>

#include "model/library.hpp"
#include "storage/scope.hpp"

namespace ebb::compiler {

class Tape {
 public:
  /// Adds the forward sweep's stores. `aliasing` holds the `alias.scope` and `noalias` lists for accesses to the tape.
  Tape(const Scope& scope, const Library& library, std::pair<llvm::MDNode*, llvm::MDNode*> aliasing);

  /// The function's frame, which the primal returns and propagate takes.
  [[nodiscard]] llvm::Value* frame() const { return frames_.front().second.forward.base; }

  /// The call that gives a loop its frame or its next record, or null if it stores nothing.
  [[nodiscard]] llvm::CallInst* allocation(llvm::Loop& loop) {
    return llvm::cast_or_null<llvm::CallInst>(frames_[&loop].forward.base);
  }

  /// The bytes of one iteration, without those of inner loops and callees.
  [[nodiscard]] std::uint64_t bytes_of(llvm::Loop* loop) const { return frames_.find(loop)->second.bytes; }

  /// The stored values that are in memory, as opposed to registers.
  [[nodiscard]] llvm::ArrayRef<const llvm::Value*> stored() const { return in_memory_; }
  [[nodiscard]] llvm::ArrayRef<const llvm::Instruction*> recomputed() const { return recomputed_.getArrayRef(); }

  struct LoopEnd {
    llvm::Value* last;  ///< The index of the last iteration.
    llvm::Value* exit;  ///< The index of the exit that was taken, or null if there is only one.
  };

  /// Prepares a loop's reverse at the end of `preheader`, a block of the reverse sweep.
  LoopEnd enter(llvm::Loop& loop, llvm::BasicBlock& preheader);
  void begin_iteration(llvm::Loop& loop, llvm::Value* index, llvm::IRBuilderBase& builder);

  /// Reads or recomputes a value of the forward sweep at the builder, which is in the reverse of a block of `level`.
  llvm::Value* get(llvm::Value& value, llvm::Loop* level, llvm::IRBuilderBase& builder);

 private:
  /// Where a sweep is in a frame: at iteration `index` of `count`. Only a loop with records has a cursor.
  struct Position {
    llvm::Value* base = nullptr;
    llvm::Value* count = nullptr;
    llvm::Value* index = nullptr;
    llvm::AllocaInst* cursor = nullptr;
  };

  struct Frame;

  /// The place of one stored value in a frame.
  struct Entry {
    Frame* frame;
    llvm::Type* type;
    std::string name;
    std::uint64_t offset;
    llvm::Value* identity;
    llvm::AllocaInst* variable;  ///< This holds the value if the frame is kept in registers.
  };

  struct Frame {
    std::uint64_t bytes = 0;
    llvm::MDNode* label = nullptr;  ///< See frame_metadata.
    Position forward;
    Position reverse;
    llvm::BasicBlock* reverse_preheader = nullptr;
    // A loop's frame is described by these entries of the enclosing frame. Each is null if it is not needed.
    const Entry* address = nullptr;  ///< The address of the arrays, or of the last segment.
    const Entry* end = nullptr;      ///< The end of the last record.
    const Entry* last = nullptr;
    const Entry* exit = nullptr;
  };

  const Entry* add_entry(llvm::Loop* level, llvm::Type* type, const llvm::Twine& name);
  void add_loop_entries(llvm::Loop& loop, const ReversedLoop& reversed);
  void open_record();
  void open_frame(llvm::Loop& loop, const ReversedLoop& reversed);
  void close_frame(llvm::Loop& loop, const ReversedLoop& reversed);
  void store(llvm::Value& value, const Entry& entry);
  static llvm::Value* field(const Entry& entry, const Position& at, llvm::IRBuilderBase& builder);
  void write(const Entry& entry, llvm::Value* value, llvm::IRBuilderBase& builder);
  llvm::Value* read(const Entry& entry, llvm::IRBuilderBase& builder);
  llvm::Value* recompute(llvm::Instruction& instruction, llvm::Loop* level, llvm::IRBuilderBase& builder);
  llvm::CallInst* apart(const Frame& frame, llvm::CallInst* access) const;

  const Scope& scope_;
  const Library& library_;
  std::pair<llvm::MDNode*, llvm::MDNode*> aliasing_;
  bool keeps_registers_;
  llvm::MapVector<llvm::Loop*, Frame, llvm::DenseMap<llvm::Loop*, unsigned>, std::deque<std::pair<llvm::Loop*, Frame>>>
      frames_;
  std::deque<Entry> entries_;
  llvm::DenseMap<const llvm::Value*, const Entry*> stored_;
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, const llvm::Value*>, llvm::Value*> known_;
  std::vector<const llvm::Value*> in_memory_;
  llvm::SetVector<const llvm::Instruction*> recomputed_;
};

}  // namespace ebb::compiler
