// Lets a program that was written for Enzyme build unchanged. Such a program includes no header, and declares Enzyme's
// functions itself.
//
//   1. While the file is parsed, each call of such a function is redirected to a new static function (call.hpp).
//   2. At the end of the file, the parser reads <ebb/ebb.h> and the definitions of those functions (definition.hpp).
//      It also reads a rule for each derivative that the program has registered.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include "frontend/enzyme/call.hpp"
#include "ir/stored_file.hpp"

namespace ebb::compiler {

class EnzymeDropIn {
 public:
  explicit EnzymeDropIn(clang::CompilerInstance& compiler);

  /// Call this before the declaration reaches the code generator.
  void redirect_calls(clang::Decl& declaration);

  /// Call this at the end of the file. The rules of a C file are added to `companions`.
  void define_calls(std::vector<StoredFile::Companion>& companions);

 private:
  class Visitor;

  void redirect(clang::CallExpr& call, EnzymeCall::Job job);

  clang::CompilerInstance& compiler_;
  std::vector<std::pair<EnzymeCall, const clang::FunctionDecl*>> calls_;
  std::vector<const clang::VarDecl*> registrations_;
  bool is_used_ = false;  ///< Set once the file has had one of Enzyme's names. Other files need not be searched.
};

}  // namespace ebb::compiler
