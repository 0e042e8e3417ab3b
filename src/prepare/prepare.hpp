// Brings all the code that the requests reach to one normal form, whatever the user's -O level is.
//
//   %v = alloca %vector                          loop:
//   call @vector.ctor(%v, %n)                      %i = phi i64 [0, %preheader], [%next, %loop]
//   loop:                                  =>      %p = getelementptr double, ptr %data, i64 %i
//     %p = call @vector.at(%v, %i)                 ...
//     ...                                          br i1 %more, label %loop, label %exit
//
// Small callees are inlined and locals are in registers. Loops are reducible, rotated, and have a
// preheader, one latch, and exits of their own. Each function has one return, and no vector arithmetic.
// LLVM's instcombine does not run, because it would turn moves of numbers into integer arithmetic.
#pragma once

#include "ir/passes.hpp"
#include "model/library.hpp"
#include "prepare/calls.hpp"
#include "prepare/exceptions.hpp"

namespace ebb::compiler {

class Preparer {
 public:
  Preparer(Program& program, const Library& library, bool keeps_lines);

  /// Says that some derivative is to be differentiated again. This must come before any function is finished.
  void expect_higher_orders() { has_higher_orders_ = true; }

  /// Simplifies a function, and inlines its callees.
  void flatten(llvm::Function& function);

  /// Prepares a function and all that it calls.
  void finish(llvm::Function& function);

  /// Turns these indirect calls into separately differentiated calls, whose derivatives are found at run time.
  void adapt_calls(llvm::ArrayRef<llvm::CallBase*> calls);

  /// Replaces each of these calls of a routine with its loops.
  void open_routines(llvm::ArrayRef<llvm::CallBase*> calls);

  /// Makes each indirect call try a target directly, and prepares that target.
  void add_targets(llvm::ArrayRef<std::pair<llvm::CallBase*, llvm::Function*>> targets);

  /// Makes the calls go to a copy of their callee, which is the first function of the cycle. Returns false if the
  /// copies would grow too large.
  bool call_copy(llvm::ArrayRef<llvm::CallBase*> calls, llvm::ArrayRef<llvm::Function*> cycle);

  /// Brings a prepared function back to the normal form after a change.
  void renormalise(llvm::Function& function);

 private:
  /// Makes a call go to a copy of its callee if that starts with a switch on a constant argument. Returns the callee.
  llvm::Function& specialise(llvm::CallBase& call);
  void simplify_rule(llvm::Function& rule);
  [[nodiscard]] llvm::SmallVector<llvm::CallBase*> calls_with_bodies(llvm::Function& function) const;
  [[nodiscard]] bool has_long_loop(llvm::Function& function);
  void expose_long_loops(llvm::Function& thunk);
  bool inline_calls(llvm::Function& function, llvm::SmallPtrSetImpl<llvm::Function*>& kept);

  const Library& library_;
  CallNormaliser calls_;
  ExceptionReturner exceptions_;
  Passes light_;
  Passes full_;
  Passes scalar_;
  llvm::DenseSet<llvm::Function*> started_;
  llvm::DenseSet<llvm::Function*> finished_;
  /// The longest chain of calls that has been inlined into each function.
  llvm::DenseMap<llvm::Function*, unsigned> depths_;
  llvm::DenseSet<llvm::Function*> recursive_;
  llvm::DenseMap<llvm::Function*, unsigned> sizes_;
  llvm::DenseMap<llvm::Function*, bool> long_loops_;
  llvm::DenseMap<std::pair<llvm::Function*, llvm::Constant*>, llvm::Function*> specialised_;
  unsigned inlined_targets_ = 0;
  unsigned copied_instructions_ = 0;
  bool has_higher_orders_ = false;
};

}  // namespace ebb::compiler
