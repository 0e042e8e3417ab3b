// Writes LLVM's calls as C++ expressions, by the kind of callee.
//
//   a typed operation or Ebb's runtime     =>     a helper of the prelude, or a member of its `Tape`
//   an intrinsic or a standard function    =>     the function's standard name
//   a function of the unit                 =>     the name that the unit gave it
//   any other function                     =>     a declaration that is bound to its symbol (symbols.hpp)
#pragma once

#include "emit/accesses.hpp"

namespace ebb::compiler {

class CallWriter {
 public:
  CallWriter(Locals& locals, OperandWriter& operands, AccessWriter& accesses)
      : locals_(locals), operands_(operands), accesses_(accesses) {}

  Expression called(const llvm::CallBase& call);

  /// Adds the statements for a call of `copy_shadows`, or of `copy_adjoints_back` if `is_backwards` is set.
  void add_copy(const llvm::CallBase& copy, bool is_backwards, Block& block);

 private:
  Expression operation(const llvm::CallBase& call);
  Expression support(const llvm::CallBase& call, llvm::StringRef name);
  Expression intrinsic(const llvm::IntrinsicInst& call);
  Expression external(const llvm::CallBase& call, const llvm::Function& callee);
  Expression through_symbol(const llvm::CallBase& call, const std::string& function);
  Expression named_call(const std::string& name, const llvm::CallBase& call, unsigned count);

  Locals& locals_;
  OperandWriter& operands_;
  AccessWriter& accesses_;
};

}  // namespace ebb::compiler
