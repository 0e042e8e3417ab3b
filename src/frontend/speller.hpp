// Collects from the syntax tree the C++ names of the types, parameters and globals that an emitted derivative may use
// (ir/spelling.hpp).
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "frontend/resolver.hpp"

namespace ebb::compiler {

Spellings spell(clang::ASTContext& context, clang::CodeGenerator& generator, const Resolver& resolver,
                const Program& program);

}  // namespace ebb::compiler
