// Gives stand-ins to a file that does not include Ebb's headers, since the link step may differentiate its code.
//
// To parse those headers takes time, so it is done only for a file that uses a function which has a stand-in. That is
// known only at the end of the file, and so the parser is resumed there.
#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/Module.h>

namespace ebb::compiler {

/// Returns the functions of the module that have the name of a stand-in and that may be given numbers.
std::vector<const clang::FunctionDecl*> functions_with_stand_ins(clang::ASTContext& context,
                                                                 const llvm::Module& module);

/// Parses the headers of the stand-ins, without the user's macros. Only `consumer` gets their declarations.
void include_stand_ins(clang::CompilerInstance& compiler, clang::ASTConsumer& consumer);

}  // namespace ebb::compiler
