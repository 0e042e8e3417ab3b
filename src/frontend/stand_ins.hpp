// Matches the stand-ins of include/ebb/detail/stand_ins/ with the library functions that a file uses. A *stand-in* is
// ordinary C++ that Ebb differentiates in place of a library's function. Each match instantiates a
// detail::StandInAdaptor.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "frontend/rules.hpp"

namespace ebb::compiler {

/// `call` and `original` are the members of the function's detail::StandInAdaptor.
struct StandIn {
  const clang::FunctionDecl* call = nullptr;      ///< If this is null, the function must not be differentiated.
  const clang::FunctionDecl* original = nullptr;  ///< A stand-in for a device function has none.
  llvm::StringRef callers;
};

/// The key is the canonical declaration of the library's function.
using StandIns = llvm::MapVector<const clang::FunctionDecl*, StandIn>;

/// Returns the functions for one of a stand-in's `names`. An unqualified name means a C function, in whichever
/// namespace it is declared. A C function with a body is skipped, because it is the user's own.
llvm::SetVector<clang::FunctionDecl*> library_functions(llvm::StringRef name, clang::ASTContext& context);

/// Returns whether it added a stand-in. The caller must then repeat, since a new body may use more library functions.
bool bind_stand_ins(Resolver& resolver, clang::Sema& sema, StandIns& stand_ins);

/// Does the same for the stand-ins of another namespace in ebb::detail, and only for the functions that are wanted.
bool bind_stand_ins(llvm::StringRef space, llvm::function_ref<bool(const clang::FunctionDecl&)> is_wanted,
                    Resolver& resolver, clang::Sema& sema, StandIns& stand_ins);

/// Asks the code generator for the stand-ins. It would skip them otherwise, because nothing in the file calls them.
void demand_stand_ins(const StandIns& stand_ins, clang::CodeGenerator& generator);

/// Names each stand-in in an attribute of its function, for the prepare stage. A function that has a rule or is marked
/// constant gets none. The module must be complete.
void connect_stand_ins(const StandIns& stand_ins, const Rules& rules, clang::CodeGenerator& generator);

}  // namespace ebb::compiler
