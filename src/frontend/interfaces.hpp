// Describes functions and indirect calls for callers that cannot see a body.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "frontend/layouts.hpp"

namespace ebb::compiler {

/// What a call expression or a declaration says about a function.
struct Declared {
  const clang::FunctionProtoType* type;
  const clang::CXXRecordDecl* owner = nullptr;    ///< Of a member function.
  const clang::FunctionDecl* function = nullptr;  ///< Null for a call through a pointer.

  static Declared of(const clang::FunctionDecl& function);
};

class Interfaces {
 public:
  Interfaces(clang::CodeGenerator& generator, Layouts& layouts, Program& program)
      : generator_(generator), layouts_(layouts), program_(program) {}

  /// Nothing if a type is incomplete, or the function is variadic or not of the IR type given.
  std::optional<Interface> describe(const Declared& declared, llvm::FunctionType* type);

  /// Returns the attribute that refers to it.
  llvm::Attribute add(Interface interface);

 private:
  Interface::Parameter describe_address(clang::QualType type);
  Interface::Parameter describe_value(clang::QualType type);

  clang::CodeGenerator& generator_;
  Layouts& layouts_;
  Program& program_;
};

/// The family of all that a pointer of this type may point to. It goes by the IR type, to allow for C's casts.
std::string pointer_family(const Declared& declared, const llvm::FunctionType& type);

}  // namespace ebb::compiler
