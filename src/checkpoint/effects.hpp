// Instruments a copy of a time loop so that it can be *replayed*: run again from a snapshot, with the same values and
// without repeating its effects. analysis/replay.hpp says what each instruction needs.
//
//   store %v, %p          =>     watch(%p, 8); store %v, %p
//   %r = call @rand()     =>     if (!replays()) %r = call @rand();  remember(&%r)
//   call @free(%p)        =>     if (!keeps(@free, %p)) call @free(%p)
//
// Memory is *watched* so that the runtime can save its contents in an undo log and restore them for a replay. An effect
// that cannot be repeated runs once, and its result is logged. A free is postponed while a replay may need the block.
#pragma once

#include "analysis/replay.hpp"
#include "reverse/halves.hpp"

namespace ebb::compiler {

/// Pairs each copied instruction with its original in the analysed code, or with null if Ebb generated it.
using Copies = std::vector<std::pair<llvm::Instruction*, const llvm::Instruction*>>;

class Instrumenter {
 public:
  /// If `tapes` is false, the copies of callees store nothing for the reverse sweep.
  Instrumenter(const Replay& replay, const AllHalves& all, const Library& library, bool tapes);

  /// Instruments `function`, and copies and instruments its callees as they are met. If `is_sweep` is set, the
  /// function's only outermost loop is the time loop.
  void run(llvm::Function& function, const Copies& copies, bool is_sweep);

  /// Returns the instrumented copy of a function, which is listed among the callees.
  llvm::Function* copy_of(llvm::Function& callee);

  [[nodiscard]] llvm::ArrayRef<llvm::Function*> callees() const { return made_; }

  /// Whether the added code runs only a few times in each step, and not in an inner loop.
  [[nodiscard]] bool is_light() const { return is_light_; }

 private:
  [[nodiscard]] bool is_routine(const llvm::Instruction* original) const;
  void add_watches(llvm::Function& function, const Copies& copies, bool is_sweep);
  void adapt_call(llvm::CallBase& call, const llvm::Instruction* original, bool logs_blocks);
  void allocate(llvm::CallBase& call, const llvm::CallBase& original);
  void mark_new(llvm::Value& memory, llvm::Value* bytes, llvm::IRBuilderBase& builder);

  const Replay& replay_;
  const Library& library_;
  llvm::DenseMap<const llvm::Function*, const LinearFunction*> primals_;
  llvm::DenseMap<const llvm::Function*, llvm::Function*> copies_;
  std::vector<llvm::Function*> made_;
  bool tapes_;
  bool is_light_ = true;
};

/// Guards a call that frees memory, so that it is skipped if `keeps` returns true. `keeps` takes the `leading`
/// arguments, followed by the callee and the arguments of the call.
void make_deferrable(llvm::CallBase& call, llvm::Function& keeps, llvm::ArrayRef<llvm::Value*> leading);

}  // namespace ebb::compiler
