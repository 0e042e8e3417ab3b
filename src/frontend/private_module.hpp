// Generates the file's code a second time, with options that do not depend on -O, -g or sanitizers.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include "frontend/rules.hpp"

namespace ebb::compiler {

/// What the parser told the consumers, kept so that it can be told again.
struct EventLog {
  std::vector<std::function<void(clang::ASTConsumer&)>> events;
  /// Hears of new events at once. A precompiled header is read only as code generation needs it.
  clang::ASTConsumer* listener = nullptr;
};

/// The module is null if code generation failed, which the compiler's own run will report.
Program generate_private_module(clang::CompilerInstance& compiler, EventLog& log, const Resolver& resolver,
                                const Rules& rules, llvm::LLVMContext& context, bool is_for_text);

}  // namespace ebb::compiler
