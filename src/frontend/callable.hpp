// The names of a differentiated function and of its arguments.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>

#include "core/program.hpp"

namespace ebb::compiler {

struct Callable {
  std::string name;
  std::vector<std::string> parameters;  ///< "this" comes first for a member function. Unnamed ones are empty.
};

/// `chosen` is the signature that the request spells out, if any.
const clang::FunctionDecl* call_operator(const clang::CXXRecordDecl& record, const clang::FunctionProtoType* chosen);

/// The function that an expression is known to point to, or null.
const clang::FunctionDecl* constant_target(const clang::Expr& callable, const clang::ASTContext& context);

/// The string that a constant pointer leads to.
std::optional<std::string> text_of(const clang::APValue& pointer);

/// The problem and the remedy for a name that no argument has. `otherwise` is the remedy if none has a name.
std::pair<std::string, std::string> unknown_argument(const Callable& callable, llvm::StringRef name,
                                                     llvm::StringRef otherwise);

/// They are canonical. A reference to a member function's object comes first.
llvm::SmallVector<clang::QualType> parameter_types(const clang::FunctionDecl& function);

/// The definition's names come first, since a declaration may leave them out.
std::vector<std::string> parameter_names(const clang::FunctionDecl& function);

/// `target` is the function that a pointer of type `type` is known to point to, if any. `chosen` is
/// the signature that the request spells out, if any.
Callable describe_callable(clang::QualType type, const clang::FunctionDecl* target,
                           const clang::FunctionProtoType* chosen);

/// Evaluates a request's detail::Names. Reports what is wrong with it, and then gives nothing.
std::optional<ArgumentSet> named_arguments(const clang::Expr& names, const Callable& callable,
                                           clang::ASTContext& context);

}  // namespace ebb::compiler
