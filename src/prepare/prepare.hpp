// Brings all that the requests reach to one normal form, whatever the user's -O is.
//
//   %v = alloca %vector                          loop:
//   call @vector.ctor(%v, %n)                      %i = phi i64 [0, %preheader], [%next, %loop]
//   loop:                                  =>      %p = getelementptr double, ptr %data, i64 %i
//     %p = call @vector.at(%v, %i)                 ...
//     ...                                          br i1 %more, label %loop, label %exit
//
// Small callees are inlined and locals are in registers. Loops are reducible, rotated, and have a
// preheader, one latch, and exits of their own. Each function has one return, and no vector arithmetic.
// There is no instcombine: it would turn moves of numbers into integer arithmetic.
#pragma once

#include "core/library.hpp"
#include "core/passes.hpp"
#include "prepare/calls.hpp"
#include "prepare/exceptions.hpp"

namespace ebb::compiler {

class Preparer {
 public:
  Preparer(Program& program, const Library& library, bool keeps_lines);

  /// Simplifies a function, and inlines its callees.
  void flatten(llvm::Function& function);

  /// Prepares a function and all that it calls.
  void finish(llvm::Function& function);

  /// Makes these indirect calls foreign ones, whose derivatives are found at run time.
  void adapt_calls(llvm::ArrayRef<llvm::CallBase*> calls);

  /// Makes each indirect call try a target directly, and prepares that target.
  void add_targets(llvm::ArrayRef<std::pair<llvm::CallBase*, llvm::Function*>> targets);

 private:
  void settle(llvm::Function& function);
  void simplify_rule(llvm::Function& rule);
  [[nodiscard]] llvm::SmallVector<llvm::CallBase*> calls_with_bodies(llvm::Function& function) const;
  bool inline_calls(llvm::Function& function, llvm::SmallPtrSetImpl<llvm::Function*>& kept);

  const Library& library_;
  CallNormaliser calls_;
  ExceptionReturner exceptions_;
  Passes light_;
  Passes full_;
  Passes scalar_;
  llvm::DenseSet<llvm::Function*> started_;
  llvm::DenseSet<llvm::Function*> finished_;
  llvm::DenseSet<llvm::Function*> recursive_;
  llvm::DenseMap<llvm::Function*, unsigned> sizes_;
  unsigned inlined_targets_ = 0;
};

}  // namespace ebb::compiler
