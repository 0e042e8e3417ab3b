// Rewrites calls whose effects are tangled into ones that each do one thing.
//
//   call @sincos(%x, %s, %c)            =>   store sin(%x), %s;  store cos(%x), %c
//   %q = call @realloc(%p, %n)          =>   %q = malloc(%n);  memcpy(%q, %p, ...);  free(%p)
//   call @f(ptr byval(%S) %p)           =>   call @f.copying(ptr %p), which makes the copy itself
//   %y = call asm "", "=x,0"(%x)        =>   %y is %x
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "core/library.hpp"

namespace ebb::compiler {

class CallNormaliser {
 public:
  CallNormaliser(llvm::Module& module, const Library& library) : module_(module), library_(library) {}

  void normalise(llvm::Function& function);

 private:
  void normalise(llvm::CallBase& call);
  [[nodiscard]] bool is_foreign(const llvm::CallBase& call, Role role) const;
  void drop_variadic_arguments(llvm::CallBase& call);
  void pass_by_address(llvm::CallBase& call);

  llvm::Module& module_;
  const Library& library_;
  llvm::DenseMap<llvm::Function*, llvm::Function*> copying_versions_;
};

}  // namespace ebb::compiler
