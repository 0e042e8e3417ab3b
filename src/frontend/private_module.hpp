// Generates the *private module*: a second copy of the file's IR, which the stages analyse and differentiate. The
// parser's events are replayed into a code generator whose options do not depend on -O, -g or sanitizers.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include "frontend/rules.hpp"
#include "frontend/stand_ins.hpp"

namespace ebb::compiler {

/// Records the parser's calls to its consumers, so that they can be replayed.
struct EventLog {
  std::vector<std::function<void(clang::ASTConsumer&)>> events;
  /// If set, this receives new events at once. They still arise during code generation, which reads a precompiled
  /// header lazily.
  clang::ASTConsumer* listener = nullptr;
};

/// A module that is only for the link step gets its support functions from another file.
enum class Purpose : std::uint8_t { derivatives, text, link_step };

/// The program's module is null if code generation failed. The compiler's own run will then report the error.
Program generate_private_module(clang::CompilerInstance& compiler, EventLog& log, const Resolver& resolver,
                                const Rules& rules, const StandIns& stand_ins, llvm::LLVMContext& context,
                                Purpose purpose);

}  // namespace ebb::compiler
