// Writes down the names that a derivative's text may use.
#pragma once

#include <clang/CodeGen/ModuleBuilder.h>

#include "frontend/resolver.hpp"

namespace ebb::compiler {

Spellings spell(clang::ASTContext& context, clang::CodeGenerator& generator, const Resolver& resolver,
                const Program& program);

}  // namespace ebb::compiler
