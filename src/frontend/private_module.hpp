// Generates the file's code a second time, with options that do not depend on -O, -g or sanitizers.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include "frontend/resolver.hpp"

namespace ebb::compiler {

/// Something that the parser told the consumers, kept so that it can be told again.
using Event = std::function<void(clang::ASTConsumer&)>;

/// The module is null if code generation failed, which the compiler's own run will report.
Program generate_private_module(clang::CompilerInstance& compiler, llvm::ArrayRef<Event> events, const Resolver& resolver, llvm::LLVMContext& context);

}  // namespace ebb::compiler
