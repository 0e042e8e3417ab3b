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
