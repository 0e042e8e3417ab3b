// Makes a function return its exception where the caller may catch it, so that what it did until then is reversed.
//
//   invoke @f(%x) to %ok unwind %pad     =>     call @f.catching(%x, %thrown)
//                                               br *%thrown == null, %ok, %raise
//                                        raise: invoke @_Unwind_RaiseException(*%thrown) unwind %pad
//
// No handler has begun at that point, so the program cannot tell that the exception was stopped and raised again.
#pragma once

#include <llvm/IR/Instructions.h>

#include "model/library.hpp"

namespace ebb::compiler {

class ExceptionReturner {
 public:
  explicit ExceptionReturner(const Library& library) : library_(library) {}

  /// Rewrites each call of a function with a body, if `function` may still return after that call throws.
  void rewrite(llvm::Function& function);

 private:
  llvm::Function& catching_version(llvm::Function& callee, llvm::Constant* personality);

  const Library& library_;
  llvm::DenseMap<llvm::Function*, llvm::Function*> versions_;
};

}  // namespace ebb::compiler
