// Makes copied code fit to be run twice, as analysis/replay.hpp asks.
//
//   store %v, %p          =>     watch(%p, 8); store %v, %p
//   %r = call @rand()     =>     if (!replays()) %r = call @rand();  remember(&%r)
//   call @free(%p)        =>     if (!keeps(@free, %p)) call @free(%p)
#pragma once

#include "analysis/replay.hpp"
#include "reverse/halves.hpp"

namespace ebb::compiler {

/// Copied instructions, each with the one of the analysed code that it stands for, or null.
using Copies = std::vector<std::pair<llvm::Instruction*, const llvm::Instruction*>>;

class Instrumenter {
 public:
  /// Unless it `tapes`, the copies of callees store nothing for the reverse sweep.
  Instrumenter(const Replay& replay, const AllHalves& all, const Library& library, bool tapes);

  /// If `is_sweep`, the function's one outermost loop is the time loop. Callees are copied as they are met.
  void run(llvm::Function& function, const Copies& copies, bool is_sweep);

  [[nodiscard]] llvm::ArrayRef<llvm::Function*> callees() const { return made_; }

  /// Whether all that was added runs a few times a step, and not in an inner loop.
  [[nodiscard]] bool is_light() const { return is_light_; }

 private:
  llvm::Function* copy_of(llvm::Function& callee);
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

/// Leaves out a call of `free` if `keeps`, given `leading` and then that call, returns true.
void make_deferrable(llvm::CallBase& call, llvm::Function& keeps, llvm::ArrayRef<llvm::Value*> leading);

}  // namespace ebb::compiler
