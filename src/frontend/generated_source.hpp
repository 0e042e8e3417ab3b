// Helps to write source that the parser then reads, so that Clang deals with conversions and calling conventions.
// Such source names each type by a typedef, and so needs none of the user's text but the names of functions.
#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Parse/Parser.h>

namespace ebb::compiler {

/// Adds a declaration that was made without the parser to the file's scope.
void declare_at_file_scope(clang::NamedDecl& declaration, clang::Sema& sema);

/// Declares a typedef of the type, without its qualifiers, and returns `name`.
std::string declare_alias(std::string name, clang::QualType type, clang::SourceLocation location, clang::Sema& sema);

std::string qualified_name(const clang::FunctionDecl& function);

/// Returns the texts for the positions from 0 to `count`, each after a comma.
std::string each(unsigned count, llvm::function_ref<std::string(unsigned)> text);

std::string without_comma(llvm::StringRef list);

/// Gives a line of text the place of the user's code. It counts as a system header, so that it draws no warning.
std::string located(llvm::StringRef text, clang::SourceLocation location, const clang::SourceManager& sources);

clang::Parser& parser_of(clang::CompilerInstance& compiler);

/// Resumes the parser at the end of the file, without the user's macros. Only `consumer` gets the declarations.
void parse_after_end(const std::string& text, clang::CompilerInstance& compiler, clang::ASTConsumer& consumer);

}  // namespace ebb::compiler
