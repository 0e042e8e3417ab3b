// Finds the names of a differentiated function and of its parameters in the syntax tree, and turns a request's list of
// names into a set of arguments.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <clang/AST/Expr.h>

#include "ir/program.hpp"

namespace ebb::compiler {

struct Callable {
  std::string name;
  std::vector<std::string> parameters;  ///< A member function's "this" comes first. An unnamed parameter is empty.
};

/// Returns the `operator()` of a class or of its bases, or null. `chosen` is the signature that the request spells out,
/// if any, and picks among overloads.
const clang::FunctionDecl* call_operator(const clang::CXXRecordDecl& record, const clang::FunctionProtoType* chosen);

/// Returns the function that an expression points to at compile time, or null.
const clang::FunctionDecl* constant_target(const clang::Expr& callable, const clang::ASTContext& context);

/// Returns the string literal that a constant pointer points to, if any.
std::optional<std::string> text_of(const clang::APValue& pointer);

/// Returns the problem and the remedy for a name that no argument has. `otherwise` is the remedy if no argument is
/// named.
std::pair<std::string, std::string> unknown_argument(const Callable& callable, llvm::StringRef name,
                                                     llvm::StringRef otherwise);

/// Returns the canonical parameter types. For a member function, a reference to its object comes first.
llvm::SmallVector<clang::QualType> parameter_types(const clang::FunctionDecl& function);

/// Collects the names from all declarations, since any one may leave some out. The definition's names take precedence.
std::vector<std::string> parameter_names(const clang::FunctionDecl& function);

/// `target` is the function that a pointer of type `type` is known to point to, if any. `chosen` is
/// the signature that the request spells out, if any.
Callable describe_callable(clang::QualType type, const clang::FunctionDecl* target,
                           const clang::FunctionProtoType* chosen);

/// Returns the text of a request's detail::Names or of its list in Clad's style, if that is a constant string.
std::optional<std::string> listed_names(const clang::Expr& names, const clang::ASTContext& context);

/// Evaluates a request's detail::Names. If the names are invalid, it reports an error and returns nothing.
std::optional<ArgumentSet> named_arguments(const clang::Expr& names, const Callable& callable,
                                           clang::ASTContext& context);

}  // namespace ebb::compiler
