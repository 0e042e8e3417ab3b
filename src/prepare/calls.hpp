// Brings each call to the form that the later stages expect. The models of libraries rewrite their own calls.
//
//   call @f(ptr byval(%S) %p)           =>   call @f.copying(ptr %p), which makes the copy itself
//   %y = call asm "", "=x,0"(%x)        =>   %y is %x
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "model/library.hpp"

namespace ebb::compiler {

class CallNormaliser {
 public:
  explicit CallNormaliser(const Library& library) : library_(library) {}

  void normalise(llvm::Function& function);

 private:
  void normalise(llvm::CallBase& call);
  [[nodiscard]] bool is_separate(const llvm::CallBase& call, Role role) const;
  void drop_variadic_arguments(llvm::CallBase& call);
  void pass_by_address(llvm::CallBase& call);

  const Library& library_;

  llvm::DenseMap<llvm::Function*, llvm::Function*> copying_versions_;
};

}  // namespace ebb::compiler
