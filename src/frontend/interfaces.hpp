// Makes the *interface* of a function or an indirect call from its C++ type. An interface serves callers that cannot
// see a body. It gives each parameter's layout, what may be written through it, and how the calling convention passes
// it.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "frontend/layouts.hpp"

namespace ebb::compiler {

/// Holds what a call expression or a declaration says about a function.
struct Declared {
  const clang::FunctionProtoType* type;
  const clang::CXXRecordDecl* owner = nullptr;    ///< The class of a non-static member function, or else null.
  const clang::FunctionDecl* function = nullptr;  ///< This is null for a call through a pointer.

  static Declared of(const clang::FunctionDecl& function);
};

class Interfaces {
 public:
  Interfaces(clang::CodeGenerator& generator, Layouts& layouts, Program& program)
      : generator_(generator), layouts_(layouts), program_(program) {}

  /// Returns nothing if a type is incomplete, or if the function is variadic, has too many parameters, or does not have
  /// the IR type `type`.
  std::optional<Interface> describe(const Declared& declared, llvm::FunctionType* type);

  /// Stores the interface in the program, and returns an attribute that refers to it.
  llvm::Attribute add(Interface interface);

 private:
  Interface::Parameter describe_address(clang::QualType type);
  Interface::Parameter describe_value(clang::QualType type);

  clang::CodeGenerator& generator_;
  Layouts& layouts_;
  Program& program_;
};

/// Returns whether a function can write nothing through a parameter of this type.
bool is_read_only(clang::QualType parameter, const clang::ASTContext& context);

/// Returns the *family* of the functions that a pointer of this type may point to. An indirect call can reach only the
/// functions that share a family with it. The family depends on the IR type, to allow for C's function-pointer casts.
std::string pointer_family(const Declared& declared, const llvm::FunctionType& type);

}  // namespace ebb::compiler
